package restapi

import (
	"encoding/json"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pabal-dev/pabal/config"
)

const (
	schemaPrefix       = "#/components/schemas/"
	messageSchema      = "MessageSpec"
	batchSchema        = "MessageBatchSpec"
	notificationSchema = "NotificationSpec"
)

// newSchemas describes the bodies of requests by the CRDs, which know every field's meaning and limits.
func newSchemas() (huma.Registry, error) {
	registry := huma.NewMapRegistry(schemaPrefix, huma.DefaultSchemaNamer)
	registry.RegisterTypeAlias(reflect.TypeFor[metav1.Time](), reflect.TypeFor[time.Time]())
	registry.RegisterTypeAlias(reflect.TypeFor[metav1.MicroTime](), reflect.TypeFor[time.Time]())
	for name, resource := range map[string]string{messageSchema: messages, batchSchema: batches, notificationSchema: notifications} {
		encoded, err := config.SpecSchema(resource)
		if err != nil {
			return nil, err
		}
		schema := &huma.Schema{}
		if err := json.Unmarshal(encoded, schema); err != nil {
			return nil, err
		}
		registry.Map()[name] = schema
	}
	return registry, nil
}
