"""The synthesized template, deployed to ministack on loopback.

Each function runs on its own engine and service layers. Third-party libraries are the test environment's.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import boto3
import requests

from infra.layers.build import build
from infra.options import read_options
from tests.support.api import RUNS, Answer, Client

ACCOUNT, REGION = "000000000000", "us-east-1"
ASSETS = f"cdk-hnb659fds-assets-{ACCOUNT}-{REGION}"
OPTIONS = {
    "mail": {"from": "payroll@example.com", "ratePerSecond": 1000},
    "allowHosts": ["127.0.0.1"],
    "deliveryBuckets": ["archive/stubs"],
    "laneCaps": {"urgent": 2, "normal": 2, "bulk": 2},
}


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.25)
    return value


class Gateway(Client):
    def __init__(self, url, key):
        self.url, self.key = url, key

    def send(self, method, path, body=None, headers=None, **query):
        answer = requests.request(
            method, self.url + path, params=query, json=body, headers=headers, auth=("apikey", self.key), timeout=60
        )
        return Answer(answer.status_code, answer.headers if answer.content else {}, answer.content)

    def ended(self, started):
        def run():
            found = self.get(f"{RUNS}/{started.get('messageId') or started['id']}")
            return found["status"] not in ("InQueue", "InProcess") and found

        return until(run)


class Ministack:
    def __init__(self, folder):
        self.folder = folder
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.traces = socket.socket(type=socket.SOCK_DGRAM)
        self.traces.bind(("127.0.0.1", 0))
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "TMPDIR": str(folder),
            "BIND_HOST": "127.0.0.1",
            "MINISTACK_HOST": "127.0.0.1",
            "GATEWAY_PORT": str(self.port),
            "SFTP_ENABLED": "0",
            "IOT_MTLS_ENABLED": "0",
            "DOCKER_HOST": f"unix://{folder}/absent",  # or it would look for containers to remove
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": "testing",
            "AWS_SECRET_ACCESS_KEY": "testing",
            "AWS_DEFAULT_REGION": REGION,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_XRAY_DAEMON_ADDRESS": f"127.0.0.1:{self.traces.getsockname()[1]}",
            "PYTHONPATH": str(Path(__file__).with_name("recorder")),
            "RECORDED_CALLS": str(folder / "calls"),
        }
        session = boto3.Session("testing", "testing", region_name=REGION)
        self.client = cache(lambda service: session.client(service, endpoint_url=self.url))

    @contextmanager
    def running(self):
        (self.folder / "calls").touch()
        with self.traces, (self.folder / "ministack.log").open("w") as log:
            command = [sys.executable, "-m", "ministack"]
            server = subprocess.Popen(
                command, cwd=self.folder, env=self.environment, stdout=log, stderr=log, start_new_session=True
            )
            try:
                until(self._is_up)
                yield self
            finally:
                os.killpg(server.pid, signal.SIGKILL)  # its functions too
                server.wait()

    def _is_up(self):
        with suppress(requests.ConnectionError):
            return requests.get(f"{self.url}/_ministack/health", timeout=5).ok


class Deployment:
    def __init__(self, ministack, template):
        self.ministack, self.client = ministack, ministack.client
        self.outputs = self._create(template)
        self.bucket = self.outputs["BucketName"]
        listed = self.client("lambda").list_functions()["Functions"]
        self.functions = {function["Description"].removeprefix("inkrun: "): function for function in listed}
        self.machine = self.functions["api"]["Environment"]["Variables"]["INKRUN_STATE_MACHINE"]
        key = json.loads(self.command(*self.outputs["FirstKeyCommand"].split(), "--json"))["key"]
        api_id = urlsplit(self.outputs["Url"]).hostname.partition(".")[0]
        self.api = Gateway(f"{ministack.url}/_aws/execute-api/{api_id}/$default", key)

    def command(self, program, *arguments, **variables):
        command = [Path(sys.executable).with_name(program), *arguments]
        done = subprocess.run(command, env=self.ministack.environment | variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def tick(self, days_later):
        """The tick's handler, recorded as its function's, on a clock that is ahead."""
        function = self.functions["tick"]
        later = f"Services(Settings.from_environment(os.environ), lambda: {time.time() + days_later * 86_400})"
        imports = "import os; from inkrun_service.handlers import tick; from inkrun_service.wiring import *"
        variables = function["Environment"]["Variables"] | {"AWS_LAMBDA_FUNCTION_NAME": function["FunctionName"]}
        self.command("python", "-c", f"{imports}; tick({later})", **variables)

    def calls(self):
        names = {function["FunctionName"]: name for name, function in self.functions.items()}
        lines = (self.ministack.folder / "calls").read_text().split("\n")[:-1]
        return [call | {"function": names[call["function"]]} for call in map(json.loads, lines)]

    def log(self, function):
        pages = self.client("logs").get_paginator("filter_log_events")
        group = self.functions[function]["LoggingConfig"]["LogGroup"]
        return [event["message"] for page in pages.paginate(logGroupName=group) for event in page["events"]]

    def execution_arn(self, run, generation=1):
        return f"{self.machine.replace(':stateMachine:', ':execution:')}:{run['id']}-{generation}"

    def execution(self, run, generation=1):
        def ended():
            found = self.client("stepfunctions").describe_execution(executionArn=self.execution_arn(run, generation))
            return found["status"] != "RUNNING" and found

        return until(ended)

    def history(self, run):
        pages = self.client("stepfunctions").get_paginator("get_execution_history")
        arn = self.execution(run)["executionArn"]
        return [event for page in pages.paginate(executionArn=arn) for event in page["events"]]

    def _create(self, template):
        """What `cdk bootstrap` and `cdk deploy` do."""
        s3, stacks = self.client("s3"), self.client("cloudformation")
        s3.create_bucket(Bucket=ASSETS)
        self.client("ssm").put_parameter(Name="/cdk-bootstrap/hnb659fds/version", Value="30", Type="String")
        for asset in json.loads(template.with_name("inkrun.assets.json").read_bytes())["files"].values():
            (destination,) = asset["destinations"].values()
            content = template.with_name(asset["source"]["path"]).read_bytes()
            s3.put_object(Bucket=ASSETS, Key=destination["objectKey"], Body=content)
        s3.put_object(Bucket=ASSETS, Key="template", Body=template.read_bytes())
        url = f"{self.ministack.url}/{ASSETS}/template"
        stacks.create_stack(StackName="inkrun", TemplateURL=url, Capabilities=["CAPABILITY_IAM"])

        def settled():
            (stack,) = stacks.describe_stacks(StackName="inkrun")["Stacks"]
            return not stack["StackStatus"].endswith("PROGRESS") and stack

        stack = until(settled)
        events = stacks.describe_stack_events(StackName="inkrun")["StackEvents"]
        assert stack["StackStatus"] == "CREATE_COMPLETE", [e for e in events if e["ResourceStatus"] == "CREATE_FAILED"]
        return {output["OutputKey"]: output["OutputValue"] for output in stack["Outputs"]}


@contextmanager
def deployed(folder):
    from infra.app import synthesize  # importing the CDK starts Node.js

    packages = build(folder / "layers", with_libraries=False)
    template = Path(synthesize(read_options(OPTIONS), packages, str(folder / "cdk.out")))
    with Ministack(folder).running() as ministack:
        yield Deployment(ministack, template)
