// Package sqs reads an Amazon SQS queue.
package sqs

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/source"
	"github.com/pabal-dev/pabal/providers/awsauth"
)

const (
	// longPoll is the longest that SQS waits for a message, in seconds.
	longPoll = 20
	// shortestVisibility leaves the time to renew it.
	shortestVisibility = 3 * time.Second
)

// Kind is SQS.
var Kind = source.Kind{
	Name:     "sqs",
	Selected: func(spec *v1alpha1.MessageSourceSpec) bool { return spec.SQS != nil },
	Open:     open,
}

func open(config source.Config) (source.Broker, error) {
	settings := config.Spec.SQS
	queue, err := url.Parse(string(settings.QueueURL))
	if err != nil {
		return source.Broker{}, errors.New("sqs.queueURL is not a URL")
	}
	credentials, err := awsauth.Credentials(config.Secret, settings.Region, config.InOperatorNamespace)
	if err != nil {
		return source.Broker{}, err
	}
	security, err := config.TLS()
	if err != nil {
		return source.Broker{}, err
	}
	return source.Broker{DeadLetters: string(settings.DeadLetterQueueURL), Connect: func(ctx context.Context) (source.Connection, error) {
		web := &http.Client{
			Transport:     &http.Transport{DialContext: config.Dial, TLSClientConfig: security, MaxIdleConnsPerHost: callsInFlight + 2},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
			Timeout:       (longPoll + 10) * time.Second,
		}
		c := &connection{settings: settings, web: web, client: sqs.New(sqs.Options{
			Region: settings.Region, BaseEndpoint: aws.String(queue.Scheme + "://" + queue.Host), Credentials: credentials, HTTPClient: boundedClient{web},
		})}
		seconds, err := c.sumOf(ctx, types.QueueAttributeNameVisibilityTimeout)
		if err != nil {
			web.CloseIdleConnections()
			return nil, err
		}
		c.visibility = max(time.Duration(seconds)*time.Second, shortestVisibility)
		renewing, stop := context.WithCancel(context.WithoutCancel(ctx))
		c.stopRenewing = stop
		c.renewer.Go(func() { c.keepHidden(renewing) })
		return c, nil
	}}, nil
}

// sumOf adds up numeric attributes of the queue.
func (c *connection) sumOf(ctx context.Context, names ...types.QueueAttributeName) (sum int64, err error) {
	reply, err := c.client.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{QueueUrl: c.queueURL(), AttributeNames: names})
	if err != nil {
		return 0, err
	}
	for _, name := range names {
		number, err := strconv.ParseInt(reply.Attributes[string(name)], 10, 64)
		if err != nil {
			return 0, fmt.Errorf("the queue has no number for %s", name)
		}
		sum += number
	}
	return sum, nil
}

// Lag implements source.Connection.
func (c *connection) Lag(ctx context.Context) (int64, error) {
	return c.sumOf(ctx, types.QueueAttributeNameApproximateNumberOfMessages, types.QueueAttributeNameApproximateNumberOfMessagesNotVisible)
}

func (c *connection) queueURL() *string { return aws.String(string(c.settings.QueueURL)) }
