// Package install_test installs Pabal as its users do, with the real Helm and Kustomize, and runs what they install.
package install_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/localplane"
	"github.com/pabal-dev/pabal/test/harness"
)

func TestInstall(t *testing.T) {
	RegisterFailHandler(Fail)
	log.SetLogger(logr.Discard())
	SetDefaultEventuallyTimeout(90 * time.Second)
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	RunSpecs(t, "install")
}

var _ = BeforeSuite(func() {
	Expect(v1alpha1.AddToScheme(scheme.Scheme)).To(Succeed())
	Expect(tool("helm")).To(BeARegularFile(), "run `make packaging`")
})

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func inConfig(path string) string { return filepath.Join(harness.Root(), "config", path) }

func tool(name string) string { return filepath.Join(harness.Root(), "bin", "packaging", "bin", name) }

func finish(command *exec.Cmd) *gexec.Session {
	GinkgoHelper()
	return must(gexec.Start(command, nil, nil)).Wait(10 * time.Minute)
}

func outputOf(command *exec.Cmd) string {
	GinkgoHelper()
	session := finish(command)
	Expect(session).To(gexec.Exit(0), "%s\n%s", command, session.Err.Contents())
	return string(session.Out.Contents())
}

// helm takes its values as YAML in flow style, without the outer braces.
func helm(kubeconfig, values string, args ...string) *exec.Cmd {
	home := GinkgoT().TempDir()
	command := exec.Command(tool("helm"), args...)
	if values != "" {
		command.Args, command.Stdin = append(command.Args, "--values=-"), strings.NewReader("{"+values+"}")
	}
	command.Env = []string{"HOME=" + home, "KUBECONFIG=" + kubeconfig}
	return command
}

func kustomize(folder string) string {
	GinkgoHelper()
	return outputOf(exec.Command(tool("kustomize"), "build", inConfig(folder)))
}

// objectsIn names each object kind/name, or kind/namespace/name.
func objectsIn(manifest string) map[string]*unstructured.Unstructured {
	GinkgoHelper()
	objects := map[string]*unstructured.Unstructured{}
	for document := range strings.SplitSeq(manifest, "\n---\n") {
		object := &unstructured.Unstructured{}
		if Expect(yaml.UnmarshalStrict([]byte(document), &object.Object)).To(Succeed()); object.Object != nil {
			objects[filepath.Join(object.GetKind(), object.GetNamespace(), object.GetName())] = object
		}
	}
	return objects
}

// cluster has nothing of Pabal's at first.
type cluster struct{ *harness.Cluster }

func startCluster(serverFlags map[string]string) cluster {
	GinkgoHelper()
	plane := must(localplane.Start(context.Background(), localplane.Options{
		Binaries: harness.ControlPlane(), Data: GinkgoT().TempDir(), ServerFlags: serverFlags,
	}))
	DeferCleanup(plane.Stop)
	return cluster{&harness.Cluster{Plane: plane, WithWatch: must(client.NewWithWatch(plane.Config, client.Options{}))}}
}

// addNamespace returns a tenant whose objects stay from one spec to the next.
func (c cluster) addNamespace(name string) *harness.Tenant {
	GinkgoHelper()
	Expect(c.Create(context.Background(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: name, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}})).To(Succeed())
	return c.in(name)
}

func (c cluster) in(namespace string) *harness.Tenant {
	return &harness.Tenant{Cluster: c.Cluster, Namespace: namespace}
}

func (c cluster) exists(object *unstructured.Unstructured) (bool, error) {
	err := c.Get(context.Background(), client.ObjectKeyFromObject(object), object.DeepCopy())
	return err == nil, client.IgnoreNotFound(err)
}

func pabalObject(t *harness.Tenant, kind, name, spec string) *unstructured.Unstructured {
	return t.Object(fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {%s}}", v1alpha1.SchemeGroupVersion, kind, name, spec))
}

const (
	anEmail = "channel: email, to: kim@example.com, content: {subject: Hello, body: Hello}"
	aBatch  = `channel: email, content: {subject: Hello, body: Hello}, entries: '{"to": "kim@example.com"}'`
	anEvent = "type: news, to: {subscribers: [kim]}"
)

func tomorrow() string {
	return fmt.Sprintf(", sendAt: %q", time.Now().Add(24*time.Hour).Format(time.RFC3339))
}

func addNews(t *harness.Tenant) {
	GinkgoHelper()
	t.Add("MessageTemplate", "news", "variants: [{channel: email, subject: News, body: The news}]")
	t.Add("NotificationType", "news", "template: news, channels: [email]")
}

func notificationPhase(t *harness.Tenant, name string) func() (v1alpha1.Phase, error) {
	return func() (v1alpha1.Phase, error) {
		object, err := harness.Read[v1alpha1.Notification](t, name)()
		return object.Status.Phase, err
	}
}

func addDatabase(t *harness.Tenant, secret string) harness.Database {
	GinkgoHelper()
	database := harness.StartPostgres().NewDatabase()
	Expect(t.Create(context.Background(), t.Object(
		fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {url: %q}}", secret, database.URL)))).To(Succeed())
	return database
}

func write(path string, text []byte) string {
	GinkgoHelper()
	Expect(os.WriteFile(path, text, 0o600)).To(Succeed())
	return path
}
