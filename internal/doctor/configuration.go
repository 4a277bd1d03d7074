package doctor

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// configured is what the four kinds of configuration have in common.
type configured struct {
	Spec struct {
		SecretRef struct {
			Name string `json:"name"`
		} `json:"secretRef"`
	} `json:"spec"`
	Status v1alpha1.ObjectStatus `json:"status"`
}

func (e *examination) checkConfiguration(ctx context.Context) (findings []Finding) {
	for _, kind := range []string{"ChannelProvider", "MessageTemplate", "NotificationType", "MessageSource"} {
		var problems []Finding
		count, list := 0, &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(v1alpha1.SchemeGroupVersion.WithKind(kind + "List"))
		err := e.each(ctx, list, func(object client.Object) {
			count++
			if what, mend := e.judge(ctx, object.(*unstructured.Unstructured)); what != "" {
				problems = append(problems, Finding{Problem, kind + " " + client.ObjectKeyFromObject(object).String(), what, mend})
			}
		})
		if err != nil {
			problems = append(problems, failedToCheck(kind+"s", err)...)
		}
		findings = append(findings, orOK(problems, kind+"s", fmt.Sprintf("%d of %[1]d are Ready.", count))...)
	}
	return findings
}

// judge returns nothing for an object that is Ready.
func (e *examination) judge(ctx context.Context, object *unstructured.Unstructured) (what, mend string) {
	var fields configured
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &fields); err != nil {
		return "It cannot be read: " + err.Error(), "Apply it again."
	}
	ready := meta.FindStatusCondition(fields.Status.Conditions, v1alpha1.ConditionReady)
	current := ready != nil && fields.Status.ObservedGeneration == object.GetGeneration()
	if current && ready.Status == metav1.ConditionTrue {
		return "", ""
	}
	if name := fields.Spec.SecretRef.Name; name != "" {
		if what, mend := e.judgeSecret(ctx, client.ObjectKey{Namespace: object.GetNamespace(), Name: name}); what != "" {
			return what, mend
		}
	}
	if !current {
		return "The operator has not taken up its spec.", "That takes a moment, and a leader that watches its namespace."
	}
	if mend = mends[ready.Reason]; mend == "" {
		mend = "Correct what this names. It is taken up again by itself."
	}
	return "It is not Ready (" + ready.Reason + "): " + ready.Message, mend
}

// mends are for the reasons whose cause lies outside the object.
var mends = map[string]string{
	"CircuitOpen":         "See to the vendor or the account. Meanwhile another provider for the channel takes over, if you add one.",
	"Connecting":          "Try again in a moment.",
	"Disconnected":        "See to the broker, its address and the Secret. It reconnects by itself.",
	"StoreFull":           "Make room in the store budget. It goes on by itself.",
	"DatabaseUnavailable": "See to the database. It goes on by itself.",
}

// judgeSecret tells a missing Secret from one without the label, which the operator cannot. It reads no data.
func (e *examination) judgeSecret(ctx context.Context, key client.ObjectKey) (what, mend string) {
	secret := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
	label := fmt.Sprintf("kubectl -n %s label --overwrite secret %s %s=true", key.Namespace, key.Name, v1alpha1.CredentialsLabel)
	switch err := e.kube.Get(ctx, key, secret); {
	case apierrors.IsNotFound(err):
		return "Its Secret " + key.Name + " does not exist.", "Create it, and then: " + label
	case err == nil && secret.Labels[v1alpha1.CredentialsLabel] != "true":
		return "Its Secret " + key.Name + " lacks the label that lets Pabal read it.", label
	default:
		return "", "" // The object's own condition has to do.
	}
}
