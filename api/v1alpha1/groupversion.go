package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// SchemeGroupVersion is the group and version of every kind in this package.
var SchemeGroupVersion = schema.GroupVersion{Group: "pabal.dev", Version: "v1alpha1"}

// AddToScheme registers the kinds with a scheme.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(SchemeGroupVersion,
		&ChannelProvider{}, &ChannelProviderList{},
		&HistoryQuery{}, &HistoryQueryList{},
		&Message{}, &MessageList{},
		&MessageBatch{}, &MessageBatchList{},
		&MessageSource{}, &MessageSourceList{},
		&MessageTemplate{}, &MessageTemplateList{},
		&Notification{}, &NotificationList{},
		&NotificationType{}, &NotificationTypeList{},
	)
	metav1.AddToGroupVersion(scheme, SchemeGroupVersion)
	return nil
}

// Resource qualifies a resource name with this group.
func Resource(resource string) schema.GroupResource {
	return SchemeGroupVersion.WithResource(resource).GroupResource()
}
