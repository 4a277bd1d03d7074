package restapi

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/collector"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/inventory"
	"github.com/pabal-dev/pabal/internal/preview"
	"github.com/pabal-dev/pabal/internal/reporter"
)

const messageTemplates = "messagetemplates"

// texts shows what templates and deliveries say.
type texts struct {
	*Server
	has       *inventory.Inventory
	templates content.Renderer
}

// TextRoutes show what templates and deliveries say.
func TextRoutes(has *inventory.Inventory, templates content.Renderer) Routes {
	overTemplate := func(ctx huma.Context) right { return right{"get", messageTemplates, ctx.Param("name")} }
	return func(s *Server) {
		t := texts{s, has, templates}
		register(s, route{
			id: "getTemplate", method: http.MethodGet, path: "templates/{name}", summary: "Read a template", needs: overTemplate,
		}, t.getTemplate)
		register(s, route{
			id: "previewTemplate", method: http.MethodPost, path: "templates/{name}/preview", summary: "Render a template, and send nothing",
			needs: overTemplate, body: describe[templateSample](s, "TemplateSample"), maxBody: maxMessageBody,
		}, t.previewTemplate)
		register(s, route{
			id: "getMessageText", method: http.MethodGet, path: "messages/{id}/text", needs: overDelivery("get"),
			summary: "Read what a delivery says. Once its object is gone, that also takes the right to list history",
		}, t.getText)
	}
}

type templateInput struct {
	InNamespace
	Name string `path:"name" maxLength:"253"`
}

func (t texts) getTemplate(ctx context.Context, in *templateInput) (*output[v1alpha1.MessageTemplateSpec], error) {
	spec, err := t.has.Template(ctx, in.Namespace, in.Name)
	if apierrors.IsNotFound(err) {
		return nil, huma.Error404NotFound("no template has this name")
	}
	return &output[v1alpha1.MessageTemplateSpec]{spec}, err
}

type templateSample struct {
	Channel   v1alpha1.Channel `json:"channel"`
	Locale    string           `json:"locale,omitempty"`
	Variables *v1alpha1.Values `json:"variables,omitempty"`
}

type previewInput struct {
	InNamespace
	Name    string `path:"name" maxLength:"253"`
	RawBody []byte `contentType:"application/json"`
}

type shownText struct {
	Channel v1alpha1.Channel  `json:"channel"`
	Content *v1alpha1.Content `json:"content,omitempty"`
	SMS     *preview.SMSSize  `json:"sms,omitempty"`
	// Template is named since it may have changed after the delivery was sent.
	Template string `json:"template,omitempty" doc:"The content is this template's as it is now, and needs the right to get it."`
	Withheld string `json:"withheld,omitempty" enum:"Sensitive,NoRight,Gone" doc:"Why there is no content."`
	Problem  string `json:"problem,omitempty" doc:"Why the template could not be rendered."`
}

func shown(channel v1alpha1.Channel, text v1alpha1.Content) shownText {
	return shownText{Channel: channel, Content: &text, SMS: preview.Of(channel, text).SMS}
}

func (t texts) previewTemplate(_ context.Context, in *previewInput) (*output[shownText], error) {
	sample, err := collector.Decode[templateSample](in.RawBody)
	if err != nil {
		return nil, err
	}
	text, err := t.templates.Render(in.Namespace, in.Name, sample.Channel, sample.Locale, sample.Variables)
	if err != nil {
		return nil, badParameter("body", err)
	}
	return &output[shownText]{shown(sample.Channel, text)}, nil
}

// entryOf finds a delivery's spec. What only the archive has is history, and takes that right too.
func (s *Server) entryOf(ctx context.Context, in *idInput) (*reporter.Specified, error) {
	id, err := in.parse()
	if err != nil {
		return nil, err
	}
	found, err := s.Reporter.Specified(ctx, in.Namespace, id)
	if err == nil && found.Object == nil {
		err = s.Guard.check(ctx, callerOf(ctx), in.Namespace, right{verb: "list", resource: history})
	}
	return found, err
}

func (t texts) getText(ctx context.Context, in *idInput) (*output[shownText], error) {
	found, err := t.entryOf(ctx, in)
	if err != nil {
		return nil, err
	}
	entry := &found.Entry
	step := entry.Step(found.Record.Step)
	answer := shownText{Channel: step.Channel}
	switch {
	case entry.Sensitive:
		answer.Withheld = "Sensitive"
	case step.Content != nil:
		answer = shown(step.Channel, *step.Content)
	case entry.Template == "" || found.NeverWritten():
		answer.Withheld = "Gone"
	default:
		answer, err = t.render(ctx, in.Namespace, entry, step.Channel)
	}
	return &output[shownText]{answer}, err
}

func (t texts) render(ctx context.Context, namespace string, entry *content.Entry, channel v1alpha1.Channel) (shownText, error) {
	answer := shownText{Channel: channel, Withheld: "NoRight"}
	allowed, err := t.Guard.allows(ctx, callerOf(ctx), namespace, right{"get", messageTemplates, entry.Template})
	if allowed {
		if text, problem := t.templates.Render(namespace, entry.Template, channel, entry.Locale, entry.DefaultVariables, entry.Variables); problem != nil {
			answer = shownText{Channel: channel, Problem: problem.Error()}
		} else {
			answer = shown(channel, text)
		}
	}
	answer.Template = entry.Template
	return answer, err
}
