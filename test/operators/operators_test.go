package operators

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	kubeflowv1 "github.com/kubeflow/training-operator/pkg/apis/kubeflow.org/v1"
	trainingconfig "github.com/kubeflow/training-operator/pkg/config"
	training "github.com/kubeflow/training-operator/pkg/controller.v1"
	"github.com/kubeflow/training-operator/pkg/controller.v1/common"
	rayv1 "github.com/ray-project/kuberay/ray-operator/apis/ray/v1"
	"github.com/ray-project/kuberay/ray-operator/controllers/ray"
	rayutils "github.com/ray-project/kuberay/ray-operator/controllers/ray/utils"
	"github.com/ray-project/kuberay/ray-operator/controllers/ray/utils/dashboardclient"
	raytypes "github.com/ray-project/kuberay/ray-operator/controllers/ray/utils/types"
	"github.com/sirupsen/logrus"
	"k8s.io/apimachinery/pkg/runtime"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"kite/internal/testing/testenv"
)

func TestMain(m *testing.M) {
	ctrl.SetLogger(logr.Discard())
	logrus.SetLevel(logrus.FatalLevel)
	testenv.Main(m)
}

// An operator is a third party's controllers.
type operator struct {
	// module is the Go module, in which crds is a pattern of paths.
	module, crds string
	addToScheme  func(*runtime.Scheme) error
	register     func(context.Context, ctrl.Manager) error
}

var trainingOperator = operator{
	module:      "github.com/kubeflow/training-operator",
	crds:        "manifests/base/crds/kubeflow.org_*.yaml",
	addToScheme: kubeflowv1.AddToScheme,
	register: func(_ context.Context, m ctrl.Manager) (err error) {
		// The operator's main function sets these from its flags.
		trainingconfig.Config.PyTorchInitContainerImage = trainingconfig.PyTorchInitContainerImageDefault
		trainingconfig.Config.PyTorchInitContainerMaxTries = trainingconfig.PyTorchInitContainerMaxTriesDefault
		trainingconfig.Config.MPIKubectlDeliveryImage = trainingconfig.MPIKubectlDeliveryImageDefault
		for _, setUp := range training.SupportedSchemeReconciler {
			err = errors.Join(err, setUp(m, common.GenNonGangSchedulerSetupFunc(), 1))
		}
		return err
	},
}

func kubeRay(processes *rayProcesses) operator {
	return operator{
		module:      "github.com/ray-project/kuberay/ray-operator",
		crds:        "config/crd/bases/ray.io_*.yaml",
		addToScheme: rayv1.AddToScheme,
		register: func(ctx context.Context, m ctrl.Manager) error {
			return errors.Join(
				ray.NewReconciler(m, ray.RayClusterReconcilerOptions{}).SetupWithManager(m, 1),
				ray.NewRayJobReconciler(ctx, m, ray.RayJobReconcilerOptions{}, processes).SetupWithManager(m, 1),
				ray.NewRayServiceReconciler(ctx, m, processes).SetupWithManager(m, 1),
			)
		},
	}
}

// rayProcesses answers for Ray itself, since no container runs. Each Serve application is
// healthy, and each job runs until a test ends it.
type rayProcesses struct {
	ended sync.Map // a namespace -> the rayv1.JobStatus of its jobs
}

func (p *rayProcesses) GetDashboardClient(context.Context, ctrl.Manager) func(*rayv1.RayCluster, string) (dashboardclient.RayDashboardClientInterface, error) {
	return func(cluster *rayv1.RayCluster, _ string) (dashboardclient.RayDashboardClientInterface, error) {
		dashboard := new(rayutils.FakeRayDashboardClient)
		dashboard.SetMultiApplicationStatuses(map[string]*raytypes.ServeApplicationStatus{"app": {Status: rayv1.ApplicationStatusEnum.RUNNING}})
		if status, ended := p.ended.Load(cluster.Namespace); ended {
			dashboard.GetJobInfoMock.Store(new(func(context.Context, string) (*raytypes.RayJobInfo, error) {
				return &raytypes.RayJobInfo{JobStatus: status.(rayv1.JobStatus)}, nil
			}))
		}
		return dashboard, nil
	}
}

func (p *rayProcesses) GetHttpProxyClient(ctrl.Manager) func(string, string, string, int) rayutils.RayHttpProxyClientInterface {
	return func(string, string, string, int) rayutils.RayHttpProxyClientInterface {
		return &rayutils.FakeRayHttpProxyClient{IsHealthy: true}
	}
}

// start installs the operator and runs it until the test ends.
func (o operator) start(t *testing.T, cluster *testenv.Private) {
	t.Helper()
	listed, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", o.module).Output()
	check(t, err)
	crds, err := filepath.Glob(filepath.Join(strings.TrimSpace(string(listed)), o.crds))
	check(t, err)
	for _, path := range crds {
		cluster.Apply(read(t, path))
	}

	scheme := runtime.NewScheme()
	check(t, errors.Join(clientscheme.AddToScheme(scheme), o.addToScheme(scheme)))
	manager, err := ctrl.NewManager(cluster.Config, ctrl.Options{
		Scheme: scheme, Metrics: metricsserver.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: new(true)},
	})
	check(t, err)
	check(t, o.register(t.Context(), manager))
	ended := make(chan error)
	go func() { ended <- manager.Start(t.Context()) }()
	t.Cleanup(func() { check(t, <-ended) })
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return string(text)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
