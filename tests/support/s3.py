"""A real S3 server on loopback."""

import subprocess
from contextlib import contextmanager

import urllib3

from tests.support.programs import find_program, free_port
from tests.support.redis import wait_until


class S3Server:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"
        self.environment = {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def make_bucket(self, name):
        try:
            return urllib3.request("PUT", f"{self.url}/{name}", retries=False, timeout=60).status == 200
        except urllib3.exceptions.NewConnectionError:
            return False

    def is_empty(self, bucket):
        return b"<Contents>" not in urllib3.request("GET", f"{self.url}/{bucket}", timeout=60).data


@contextmanager
def s3_server(bucket):
    port = free_port()
    command = [find_program("moto_server"), "-H", "127.0.0.1", "-p", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            server = S3Server(port)
            wait_until(lambda: server.make_bucket(bucket))
            yield server
        finally:
            process.kill()
