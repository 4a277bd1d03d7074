package restapi

import (
	"context"
	"net/http"

	"github.com/pabal-dev/pabal/internal/inventory"
)

// listed is a whole list, which has no pages.
type listed[T any] struct {
	Items []T `json:"items"`
}

func registerList[T any](s *Server, r route, list func(ctx context.Context, namespace string) ([]T, error)) {
	r.method = http.MethodGet
	register(s, r, func(ctx context.Context, in *InNamespace) (*output[listed[T]], error) {
		items, err := list(ctx, in.Namespace)
		return &output[listed[T]]{listed[T]{items}}, err
	})
}

// InventoryRoutes say what a namespace has now.
func InventoryRoutes(has *inventory.Inventory) Routes {
	return func(s *Server) {
		registerList(s, route{
			id: "listProviders", path: "providers", summary: "List the providers that the namespace may use, with their health",
			needs: always("list", "channelproviders"),
		}, has.Providers)
		registerList(s, route{
			id: "listTemplates", path: "templates", summary: "List the templates", needs: always("list", messageTemplates),
		}, has.Templates)
		registerList(s, route{
			id: "listTypes", path: "types", summary: "List the names of the NotificationTypes", needs: always("list", "notificationtypes"),
		}, has.Types)
		registerList(s, route{
			id: "getBacklog", path: "backlog", summary: "Count the open deliveries by priority", needs: always("get", "stats"),
		}, has.Backlog)
		registerList(s, route{
			id: "listSends", path: "sends", summary: "List up to 50 bulk sends with their progress, the open ones first", needs: always("list", batches),
		}, func(_ context.Context, namespace string) ([]*inventory.BulkProgress, error) {
			return has.Sends(namespace), nil
		})
		registerList(s, route{
			id: "listNotifications", path: "notifications", summary: "List up to 50 Notifications with their progress, those for topics first",
			needs: always("list", notifications),
		}, has.Notifications)
	}
}
