package restapi

import (
	"context"
	"errors"
	"net/http"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/internal/collector"
	"github.com/pabal-dev/pabal/internal/postgres"
)

// ownedToken is the least that names a device.
type ownedToken struct {
	Subscriber string `json:"subscriber"`
	Token      string `json:"token"`
}

func (p *People) routeDevices(s *Server) {
	adding, removing := deviceWriter{p.DB, directory.Register}, deviceWriter{p.DB, directory.Unregister}
	register(s, route{
		id: "putDevice", method: http.MethodPut, path: "subscribers/{id}/devices/{token}", summary: "Register a device, whoever had it before",
		needs: over("update", subscribers, "id"), body: describe[v1alpha1.SubscriberDevice](s, "DeviceDetails"), maxBody: maxItemBody,
	}, adding.put)
	register(s, route{
		id: "deleteDevice", method: http.MethodDelete, path: "subscribers/{id}/devices/{token}", summary: "Remove a subscriber's device",
		needs: over("update", subscribers, "id"),
	}, func(ctx context.Context, in *OfDevice) (*struct{}, error) {
		return nil, removing.one(ctx, in, v1alpha1.SubscriberDevice{})
	})
	register(s, route{
		id: "putDevices", method: http.MethodPost, path: "devices", summary: "Register up to 1,000 devices",
		needs: always("update", subscribers), maxBody: maxBulkBody,
		body: describeItems(s, "DeviceRegistrations", schemaNamed(describe[directory.Registration](s, "DeviceRegistration")), maxItems),
	}, adding.many)
	register(s, route{
		id: "deleteDevices", method: http.MethodPost, path: "devices/delete", summary: "Remove up to 1,000 devices",
		needs: always("update", subscribers), maxBody: maxBulkBody,
		body: describeItems(s, "DeviceRemovals", schemaNamed(describe[ownedToken](s, "DeviceRemoval")), maxItems),
	}, removing.many)
}

// OfDevice is the path of one device.
type OfDevice struct {
	OfSubscriber
	Token string `path:"token" doc:"A push token, or a browser's subscription as JSON. Write a slash in it as %2F."`
}

type deviceInput struct {
	OfDevice
	RawBody []byte `contentType:"application/json"`
}

type deviceWriter struct {
	db    *postgres.DB
	write func(context.Context, pgx.Tx, uuid.UUID, []directory.Registration) ([]error, error)
}

func (w deviceWriter) put(ctx context.Context, in *deviceInput) (*struct{}, error) {
	device, err := collector.Decode[v1alpha1.SubscriberDevice](in.RawBody)
	if err != nil {
		return nil, err
	}
	if device.Token != "" && device.Token != in.Token {
		return nil, badParameter("body.token", errors.New("the token differs from the path's: give only one"))
	}
	return nil, w.one(ctx, &in.OfDevice, *device)
}

func (w deviceWriter) one(ctx context.Context, in *OfDevice, device v1alpha1.SubscriberDevice) error {
	if err := checkPathName("id", in.ID); err != nil {
		return err
	}
	device.Token = in.Token
	return alone(w.all(ctx, in.Namespace, []directory.Registration{{Subscriber: in.ID, SubscriberDevice: device}}))
}

func (w deviceWriter) many(ctx context.Context, in *bulkInput) (*output[bulkResult], error) {
	return inBulk(in.RawBody, maxItems, func(devices []directory.Registration) ([]error, error) { return w.all(ctx, in.Namespace, devices) })
}

func (w deviceWriter) all(ctx context.Context, namespace string, devices []directory.Registration) (failures []error, err error) {
	err = w.db.WriteIn(ctx, namespace, func(ctx context.Context, tx pgx.Tx, uid uuid.UUID) error {
		failures, err = w.write(ctx, tx, uid, devices)
		return err
	})
	return failures, err
}
