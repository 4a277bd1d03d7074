package install_test

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	lua "github.com/yuin/gopher-lua"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/test/harness"
)

// healthChecks are the keys of Argo CD's ConfigMap.
type healthChecks map[string]string

func loadHealthChecks() healthChecks {
	GinkgoHelper()
	checks, _, err := unstructured.NestedStringMap(objectsIn(kustomize("argocd"))["ConfigMap/argocd-cm"].Object, "data")
	return must(checks, err)
}

func healthKey(kind string) string { return "resource.customizations.health.pabal.dev_" + kind }

// of runs a check on an object as it is stored now. As in Argo CD, the check has no string library.
func (h healthChecks) of(t *harness.Tenant, kind, name string) func() (string, error) {
	return func() (string, error) {
		object := pabalObject(t, kind, name, "")
		if err := t.Get(context.Background(), client.ObjectKeyFromObject(object), object); err != nil {
			return "", err
		}
		state := lua.NewState(lua.Options{SkipOpenLibs: true})
		defer state.Close()
		state.Push(state.NewFunction(lua.OpenBase))
		state.Call(0, 0)
		state.SetGlobal("obj", toLua(state, object.Object))
		Expect(state.DoString(h[healthKey(kind)])).To(Succeed())
		result := state.CheckTable(-1)
		Expect(result.RawGetString("message").Type()).To(Equal(lua.LTString))
		return result.RawGetString("status").String(), nil
	}
}

func toLua(state *lua.LState, decoded any) lua.LValue {
	table := state.NewTable()
	switch value := decoded.(type) {
	case nil:
		return lua.LNil
	case bool:
		return lua.LBool(value)
	case int64:
		return lua.LNumber(value)
	case []any:
		for _, item := range value {
			table.Append(toLua(state, item))
		}
	case map[string]any:
		for key, item := range value {
			table.RawSetString(key, toLua(state, item))
		}
	default:
		return lua.LString(fmt.Sprint(value))
	}
	return table
}

type healthCase struct{ kind, name, spec, health string }

// healthCases need the type news, its subscriber, and a provider.
func healthCases() []healthCase {
	nobody := harness.FreeAddress()
	kafka := fmt.Sprintf("kafka: {brokers: [%q], topic: events, group: pabal}", nobody)
	return []healthCase{
		{"Message", "sent", anEmail, "Healthy"},
		{"Message", "invalid", "channel: email, to: nobody, content: {subject: Hello, body: Hello}", "Degraded"},
		{"Message", "later", anEmail + tomorrow(), "Suspended"},
		{"Message", "called-off", anEmail + ", cancel: true", "Healthy"},
		{"Message", "unrouted", anEmail + ", provider: none", "Progressing"},
		{"MessageBatch", "sent", aBatch, "Healthy"},
		{"MessageBatch", "paused", aBatch + ", suspend: true", "Suspended"},
		{"MessageBatch", "invalid", `channel: email, content: {subject: Hello, body: Hello}, entries: '{"to": "nobody"}'`, "Degraded"},
		{"Notification", "sent", anEvent, "Healthy"},
		{"Notification", "later", anEvent + tomorrow(), "Suspended"},
		{"Notification", "unheard", "type: news, to: {subscribers: [nobody]}", "Degraded"},
		{"MessageTemplate", "sound", "variants: [{channel: sms, body: Hello}]", "Healthy"},
		{"MessageTemplate", "broken", `variants: [{channel: sms, body: "{% if %}"}]`, "Degraded"},
		{"NotificationType", "sound", "template: news, channels: [email]", "Healthy"},
		{"NotificationType", "broken", "template: news, channels: [sms]", "Degraded"},
		{"NotificationType", "early", "template: none, channels: [sms]", "Progressing"},
		{"ChannelProvider", "sound", "channels: [chat], sandbox: {}", "Healthy"},
		{"ChannelProvider", "paused", "channels: [chat], sandbox: {}, suspend: true", "Suspended"},
		{"ChannelProvider", "early", fmt.Sprintf(`channels: [chat], secretRef: {name: none}, webhook: {url: "http://%s"}`, nobody), "Progressing"},
		{"MessageSource", "paused", kafka + ", suspend: true", "Suspended"},
		{"MessageSource", "unreachable", kafka, "Degraded"},
		{"HistoryQuery", "answered", "", "Healthy"},
		{"HistoryQuery", "refused", "after: nonsense", "Degraded"},
	}
}
