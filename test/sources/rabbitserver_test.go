package sources_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/pabal-dev/pabal/test/harness"
)

const rabbitSettings = `listeners.tcp.1 = %[1]s
listeners.ssl.1 = %[2]s
ssl_options.cacertfile = %[3]s/ca.crt
ssl_options.certfile = %[3]s/tls.crt
ssl_options.keyfile = %[3]s/tls.key
ssl_options.verify = verify_peer
ssl_options.fail_if_no_peer_cert = true
ssl_cert_login_from = common_name
auth_mechanisms.1 = PLAIN
auth_mechanisms.2 = EXTERNAL
default_user = %[4]s
default_pass = %[5]s
`

// rabbitServer is a RabbitMQ node on loopback, with ports, folders and a name server of its own.
type rabbitServer struct {
	address, secureAddress string
	node                   *gexec.Session
}

// findRabbit looks where hack/install-rabbitmq.sh does.
func findRabbit() (server, epmd string) {
	const debian = "/usr/lib/rabbitmq/bin/rabbitmq-server"
	if _, err := os.Stat(debian); err == nil {
		return debian, must(exec.LookPath("epmd"))
	}
	prefix := filepath.Join(harness.Root(), "bin", "rabbitmq")
	server = filepath.Join(prefix, "lib", "rabbitmq", "sbin", "rabbitmq-server")
	Expect(server).To(BeAnExistingFile(), "there is no RabbitMQ: run make rabbitmq")
	return server, filepath.Join(prefix, "bin", "epmd")
}

func freePort() string {
	_, port, _ := net.SplitHostPort(harness.FreeAddress())
	return port
}

func startRabbit() *rabbitServer {
	r, folder := &rabbitServer{address: harness.FreeAddress(), secureAddress: harness.FreeAddress()}, GinkgoT().TempDir()
	for name, text := range pki.secret(map[string][]byte{
		"rabbitmq.conf": fmt.Appendf(nil, rabbitSettings, r.address, r.secureAddress, folder, username, password),
		"plugins":       []byte("[rabbitmq_auth_mechanism_ssl]."),
	}) {
		Expect(os.WriteFile(filepath.Join(folder, name), text, 0o600)).To(Succeed())
	}
	server, epmd := findRabbit()
	epmdPort := freePort()
	environment := []string{
		"PATH=" + filepath.Dir(epmd) + ":" + os.Getenv("PATH"), "HOME=" + folder, "LANG=C.UTF-8",
		"ERL_EPMD_ADDRESS=127.0.0.1", "ERL_EPMD_PORT=" + epmdPort, "RABBITMQ_DIST_PORT=" + freePort(), "RABBITMQ_NODENAME=pabal-test@localhost",
		"RABBITMQ_CONFIG_FILE=" + folder + "/rabbitmq.conf", "RABBITMQ_ENABLED_PLUGINS_FILE=" + folder + "/plugins",
		"RABBITMQ_CONF_ENV_FILE=" + folder + "/none", "RABBITMQ_ADVANCED_CONFIG_FILE=" + folder + "/none.config",
		"RABBITMQ_MNESIA_BASE=" + folder + "/data", "RABBITMQ_LOG_BASE=" + folder + "/log",
		// This makes the script become the server, which can then be killed. Idle schedulers must not spin.
		"RABBITMQ_ALLOW_INPUT=true",
		"RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS=-noinput -start_epmd false -kernel inet_dist_use_interface {127,0,0,1} +sbwt none +sbwtdcpu none +sbwtdio none",
	}
	start := func(program string) *gexec.Session {
		command := exec.Command(program)
		command.Env, command.Dir = environment, folder
		session := must(gexec.Start(command, nil, nil))
		DeferCleanup(func() { session.Kill().Wait(time.Minute) })
		return session
	}
	// A node that finds no epmd starts one that outlives it.
	start(epmd)
	Eventually(func() error {
		connection, err := net.Dial("tcp", "127.0.0.1:"+epmdPort)
		if err != nil {
			return err
		}
		return connection.Close()
	}, time.Minute).Should(Succeed())
	r.node = start(server)
	return r
}

// channel waits until the node has booted.
func (r *rabbitServer) channel() *amqp.Channel {
	var connection *amqp.Connection
	Eventually(func() (err error) {
		if r.node.ExitCode() >= 0 {
			return StopTrying(fmt.Sprintf("RabbitMQ ended: %s%s", r.node.Out.Contents(), r.node.Err.Contents()))
		}
		connection, err = amqp.Dial(fmt.Sprintf("amqp://%s:%s@%s/", username, password, r.address))
		return err
	}, 3*time.Minute).Should(Succeed())
	DeferCleanup(connection.Close)
	return must(connection.Channel())
}
