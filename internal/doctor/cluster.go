package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/config"
)

// checkCRDs holds the cluster's CRDs against the operator's release, or else against this program's.
func (e *examination) checkCRDs(ctx context.Context) (findings []Finding) {
	const subject, mend = "CRDs", "Apply the CRDs of the operator's release, as its `pabal install` does."
	wanted, err := config.Digests()
	if err != nil {
		return one(Problem, subject, err.Error(), "")
	}
	whose := "this program"
	if e.facts != nil {
		if !maps.Equal(wanted, e.facts.CRDs) {
			findings = one(Note, subject, "This program is of another release than the operator.", "Use the operator's.")
		}
		wanted, whose = e.facts.CRDs, "the operator"
	}

	var missing, different []string
	var unread error
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		var crd apiextensionsv1.CustomResourceDefinition
		switch err := e.kube.Get(ctx, client.ObjectKey{Name: name}, &crd); {
		case apierrors.IsNotFound(err) || (apierrors.IsForbidden(err) && !e.serves(name)):
			missing = append(missing, name)
		case err != nil:
			unread = cmp.Or(unread, err)
		case config.Digest(&crd) != wanted[name]:
			different = append(different, name)
		}
	}
	if len(missing) > 0 {
		findings = append(findings, Finding{Problem, subject, "Missing: " + strings.Join(missing, ", ") + ".", mend})
	}
	if len(different) > 0 {
		findings = append(findings, Finding{Problem, subject, "Of another version than " + whose + ": " + strings.Join(different, ", ") + ".", mend})
	}
	if unread != nil {
		findings = append(findings, failedToCheck(subject, unread)...)
	}
	return orOK(findings, subject, fmt.Sprintf("All %d are those of %s.", len(wanted), whose))
}

// serves goes by discovery, which takes no right.
func (e *examination) serves(crd string) bool {
	_, err := e.kube.RESTMapper().KindFor(v1alpha1.SchemeGroupVersion.WithResource(schema.ParseGroupResource(crd).Resource))
	return !meta.IsNoMatchError(err)
}

// checkPolicy makes a dry run, which shows whether the policy works whatever it is called.
func (e *examination) checkPolicy(ctx context.Context) []Finding {
	const subject = "managedFields policy"
	probe := &v1alpha1.Message{
		ObjectMeta: metav1.ObjectMeta{Namespace: cmp.Or(e.Namespace, e.OperatorNamespace), GenerateName: "doctor-"},
		Spec:       v1alpha1.MessageSpec{To: "nobody", DeliverySpec: v1alpha1.DeliverySpec{Channel: v1alpha1.ChannelWebhook, Template: "none"}},
	}
	switch err := e.kube.Create(ctx, probe, client.DryRunAll); {
	case apierrors.IsServiceUnavailable(err):
		return one(Problem, subject, "The API server refuses new Messages: "+err.Error(),
			"That passes within seconds of its start or of a change to the CRDs. If it does not, delete the policy.")
	case apierrors.IsNotFound(err) || apierrors.IsInvalid(err):
		return one(Unchecked, subject, "The dry run of a Message was refused: "+err.Error(), "")
	case err != nil:
		return failedToCheck(subject, err)
	case len(probe.ManagedFields) == 0:
		return one(OK, subject, "It is in force.", "")
	}
	kind := schema.GroupKind{Group: admissionv1.GroupName, Kind: "MutatingAdmissionPolicy"}
	if _, err := e.kube.RESTMapper().RESTMapping(kind, admissionv1.SchemeGroupVersion.Version); err != nil {
		return one(Note, subject, "This cluster has no MutatingAdmissionPolicy, so each write of a message costs more.", "It comes with Kubernetes 1.36.")
	}
	return one(Note, subject, "It is not in force, so each write of a message costs more.", "Apply config/admission, as `pabal install` does.")
}
