// Package awsauth finds the AWS credentials of a provider or a source.
package awsauth

import (
	"context"
	"fmt"
	"regexp"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/pabal-dev/pabal/providers"
)

// The Secret's keys.
const (
	AccessKeyIDKey     = "accessKeyID"
	SecretAccessKeyKey = "secretAccessKey"
	SessionTokenKey    = "sessionToken"
)

var (
	accessKeyIDForm  = regexp.MustCompile(`^\w{16,128}$`)
	sessionTokenForm = regexp.MustCompile(`^[!-~]*$`)
)

// Credentials takes the Secret's keys. Only what an administrator wrote may go
// without, since the default chain leads to the identity of the operator's own pod.
func Credentials(keys providers.Secret, region string, inOperatorNamespace bool) (aws.CredentialsProvider, error) {
	if inOperatorNamespace && !keys.HasCredentials() {
		defaults, err := awsconfig.LoadDefaultConfig(context.Background(), awsconfig.WithRegion(region))
		if err != nil {
			return nil, fmt.Errorf("reading the operator's AWS configuration: %w", err)
		}
		return defaults.Credentials, nil
	}
	id, err := keys.Required(AccessKeyIDKey)
	if err != nil {
		return nil, err
	}
	secret, err := keys.Required(SecretAccessKeyKey)
	if err != nil {
		return nil, err
	}
	if !accessKeyIDForm.MatchString(id) {
		return nil, fmt.Errorf("the Secret's key %q must be an access key's id: 16 to 128 letters and digits, as in AKIA…", AccessKeyIDKey)
	}
	token := keys.Optional(SessionTokenKey)
	if !sessionTokenForm.MatchString(token) {
		return nil, fmt.Errorf("the Secret's key %q must be one line without spaces", SessionTokenKey)
	}
	return credentials.NewStaticCredentialsProvider(id, secret, token), nil
}
