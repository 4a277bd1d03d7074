package console_test

import (
	"context"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/golang-jwt/jwt/v5"
	"github.com/google/uuid"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/pabal-dev/pabal/test/browser"
	"github.com/pabal-dev/pabal/test/harness"
)

var _ = Describe("Sign-in by OIDC", Ordered, ContinueOnFailure, func() {
	const start, callback = "/v1/session/oidc/start", "/v1/session/oidc/callback"
	var operator *harness.Operator
	var company *issuer
	BeforeAll(func() {
		address := harness.FreeAddress()
		company = startIssuer("http://" + address + callback)
		secret := filepath.Join(GinkgoT().TempDir(), "secret")
		Expect(os.WriteFile(secret, []byte("\ufeff"+clientSecret+"\r\n"), 0o600)).To(Succeed())
		operator = cluster.StartOperator("--api-address="+address, "--api-url=http://"+address+"/",
			"--oidc-issuer-url="+company.URL, "--oidc-client-id="+clientID, "--oidc-client-secret-file="+secret, "--oidc-username-prefix=", "--oidc-groups-prefix=")
		operator.APIURL = "http://" + address
	})

	mina := func(more jwt.MapClaims) jwt.MapClaims {
		claims := jwt.MapClaims{"email": "mina@example.com", "email_verified": true, "groups": []string{"helpdesk"}}
		maps.Copy(claims, more)
		return claims
	}
	BeforeEach(func() { company.vouch(mina(nil), company.key) })
	expectRefusal := func(v visitor, path string) {
		GinkgoHelper()
		Expect(v.get(path).Landing).To(HaveSuffix("/console/#refused"))
		Expect(v.get("/v1/caller")).To(haveStatus(http.StatusUnauthorized))
	}

	It("brings a person back to the page that they asked for, with what RBAC gives their groups", func(ctx context.Context) {
		tenant, _ := newTeam()
		bindGroup(ctx, tenant, "helpdesk", "pabal-support")
		p := open(browser.Start(), operator.APIURL+"/console/#/"+tenant.Namespace+"/providers")
		p.shows("main", "company account")
		p.Screenshot("sign-in-oidc")
		p.click("a.primary")
		p.shows("body", "mina@example.com", "gateway", "Healthy")
	})

	It("drops Kubernetes' own groups, and keeps two hundred others", func() {
		var groups []string
		for range 200 {
			groups = append(groups, uuid.NewString())
		}
		company.vouch(mina(jwt.MapClaims{"groups": append([]string{"system:masters"}, groups...)}), company.key)
		v := newVisitor(operator)
		v.redeem(v.get(start).Landing)
		Expect(decode[caller](v.get("/v1/caller"))).To(Equal(caller{Name: "mina@example.com", Groups: groups, Namespaces: []string{}}))
	})

	It("refuses more groups than a session holds", func() {
		company.vouch(mina(jwt.MapClaims{"groups": slices.Repeat([]string{uuid.NewString()}, 500)}), company.key)
		expectRefusal(newVisitor(operator), start)
		Eventually(operator.Err).Should(gbytes.Say("too many groups"))
	})

	DescribeTable("refuses an ID token",
		func(claims jwt.MapClaims) {
			company.vouch(mina(claims), company.key)
			expectRefusal(newVisitor(operator), start)
		},
		Entry("for another client", jwt.MapClaims{"aud": "other"}),
		Entry("of another issuer", jwt.MapClaims{"iss": "https://issuer.example"}),
		Entry("of another sign-in", jwt.MapClaims{"nonce": "other"}),
		Entry("that has expired", jwt.MapClaims{"exp": 1}),
		Entry("without a name", jwt.MapClaims{"email": nil}),
		Entry("with an address that is not verified", jwt.MapClaims{"email_verified": false}),
		Entry("with a name of Kubernetes' own", jwt.MapClaims{"email": "system:kube-controller-manager"}),
	)

	It("refuses an ID token that another key signed", func() {
		company.vouch(mina(nil), newKey())
		expectRefusal(newVisitor(operator), start)
	})

	It("takes the issuer's answer only in the browser that asked, and with its state", func() {
		begin := func() (visitor, string) {
			v := newVisitor(operator)
			v.client.CheckRedirect = func(next *http.Request, _ []*http.Request) error {
				if next.URL.Path == callback {
					return http.ErrUseLastResponse
				}
				return nil
			}
			return v, strings.TrimPrefix(v.get(start).Header.Get("Location"), operator.APIURL)
		}
		first, answer := begin()
		second, _ := begin()
		expectRefusal(newVisitor(operator), answer)
		expectRefusal(second, answer)
		first.redeem(first.get(answer).Landing)
		Expect(first.get("/v1/caller")).To(haveStatus(http.StatusOK))
	})
})
