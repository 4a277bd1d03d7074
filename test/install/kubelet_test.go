package install_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/test/harness"
)

// pod is the Deployment's container as a process. It has the container's arguments,
// environment, files and account. Only its ports and mounts are moved, to free ones on this machine.
type pod struct {
	*gexec.Session
	home *harness.Tenant
	// addresses has each port by its name.
	addresses map[string]string
	scheme    string
}

func startPod(home *harness.Tenant, moreEnv ...string) *pod {
	GinkgoHelper()
	template := must(harness.Read[appsv1.Deployment](home, "pabal")()).Spec.Template
	Expect(admit(home, template)).To(Succeed())
	container := template.Spec.Containers[0]
	p := &pod{home: home, addresses: map[string]string{}, scheme: "http"}

	command := exec.Command(harness.Binary())
	command.Env = slices.Concat(moreEnv, []string{"KUBECONFIG=" + kubeconfigOf(home, template.Spec.ServiceAccountName)})
	var moves []string
	for _, variable := range container.Env {
		value := valueOf(home, &container, variable)
		command.Env, moves = append(command.Env, variable.Name+"="+value), append(moves, "$("+variable.Name+")", value)
	}
	for _, port := range container.Ports {
		p.addresses[port.Name] = harness.FreeAddress()
		moves = append(moves, fmt.Sprintf("=:%d", port.ContainerPort), "="+p.addresses[port.Name])
	}
	for _, mount := range container.VolumeMounts {
		volume := template.Spec.Volumes[slices.IndexFunc(template.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
		folder := GinkgoT().TempDir()
		for key, text := range must(harness.Read[corev1.Secret](home, volume.Secret.SecretName)()).Data {
			write(filepath.Join(folder, key), text)
		}
		moves, p.scheme = append(moves, mount.MountPath, folder), "https"
	}
	for _, arg := range container.Args {
		command.Args = append(command.Args, strings.NewReplacer(moves...).Replace(arg))
	}

	p.Session = must(gexec.Start(command, nil, GinkgoWriter))
	DeferCleanup(p.stop)
	for _, probe := range []*corev1.Probe{container.StartupProbe, container.LivenessProbe, container.ReadinessProbe} {
		Eventually(func() (string, error) {
			if p.ExitCode() >= 0 {
				return "", StopTrying("the operator ended")
			}
			return harness.Fetch("http://" + p.addresses[probe.HTTPGet.Port.StrVal] + probe.HTTPGet.Path)
		}).Should(Equal("ok"))
	}
	return p
}

func (p *pod) stop() { p.Terminate().Wait(2 * time.Minute) }

// admit asks the API server, and so Pod Security, whether it would take a template's pod.
func admit(home *harness.Tenant, template corev1.PodTemplateSpec) error {
	template.Namespace, template.GenerateName = home.Namespace, "pabal-"
	return home.Create(context.Background(), &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: *template.Spec.DeepCopy()}, client.DryRunAll)
}

func valueOf(home *harness.Tenant, container *corev1.Container, variable corev1.EnvVar) string {
	GinkgoHelper()
	switch from := variable.ValueFrom; {
	case from == nil:
		return variable.Value
	case from.FieldRef != nil:
		Expect(from.FieldRef.FieldPath).To(Equal("metadata.namespace"))
		return home.Namespace
	case from.ResourceFieldRef != nil:
		Expect(from.ResourceFieldRef.Resource).To(Equal("limits.memory"))
		return fmt.Sprint(container.Resources.Limits.Memory().Value())
	default:
		secret, err := harness.Read[corev1.Secret](home, from.SecretKeyRef.Name)()
		if optional := from.SecretKeyRef.Optional; apierrors.IsNotFound(err) && optional != nil && *optional {
			return ""
		}
		Expect(must(secret, err).Data).To(HaveKey(from.SecretKeyRef.Key))
		return string(secret.Data[from.SecretKeyRef.Key])
	}
}

func tokenOf(home *harness.Tenant, account string) string {
	GinkgoHelper()
	request := &authenticationv1.TokenRequest{}
	named := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: home.Namespace, Name: account}}
	Expect(home.SubResource("token").Create(context.Background(), named, request)).To(Succeed())
	return request.Status.Token
}

func kubeconfigOf(home *harness.Tenant, account string) string {
	GinkgoHelper()
	config := must(clientcmd.LoadFromFile(home.Kubeconfig))
	config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo] = &clientcmdapi.AuthInfo{Token: tokenOf(home, account)}
	return write(filepath.Join(GinkgoT().TempDir(), "kubeconfig"), must(clientcmd.Write(*config)))
}

// url goes by a Service to one of the pod's ports.
func (p *pod) url(scheme, service, port string) string {
	GinkgoHelper()
	spec := must(harness.Read[corev1.Service](p.home, service)()).Spec
	labels := must(harness.Read[appsv1.Deployment](p.home, "pabal")()).Spec.Template.Labels
	for key, value := range spec.Selector {
		Expect(labels).To(HaveKeyWithValue(key, value))
	}
	var found corev1.ServicePort
	Expect(spec.Ports).To(ContainElement(HaveField("Name", port), &found))
	return scheme + "://" + p.addresses[found.TargetPort.StrVal]
}

type reply struct {
	Status int
	Header http.Header
	Body   string
}

// loopback takes the certificates that these specs, and the programs that they start, have just made.
var loopback = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}

func request(method, url, token, body string) reply {
	GinkgoHelper()
	asking := must(http.NewRequest(method, url, strings.NewReader(body)))
	asking.Header.Set("Authorization", "Bearer "+token)
	response, err := loopback.Do(asking)
	Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	return reply{response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))}
}
