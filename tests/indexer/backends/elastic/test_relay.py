"""The stand-in for Elasticsearch does notice a wrong request."""

import json

import pytest

from tests.support.openapi import fault_in
from tests.support.programs import needs_samples


@needs_samples
@pytest.mark.parametrize(
    ("request_line", "body", "fault"),
    [
        ("POST /a/_search/point_in_time", None, "no endpoint"),
        ("POST /a/_search?phase_took=true", None, "no parameter"),
        ("POST /a/_search?search_type=scan", None, "does not take"),
        ("POST /a/_search", {"highlight": {"fields": {}, "max_analyzer_offset": 1}}, "max_analyzer_offset"),
        (
            "POST /a/_search",
            {"query": {"bool": {"must": [{"match": {"a": {"query": "b", "slop": 1}}}]}}},
            "$",
        ),
        ("PUT /a", {"mappings": {"properties": {"b": {"type": "flat_object"}}}}, "flat_object"),
        ("POST /a/_bulk", {"delete": {"_id": "1", "_type": "page"}}, "_type"),
    ],
)
def test_a_wrong_request_is_a_fault(request_line, body, fault):
    assert fault in fault_in(*request_line.split(), json.dumps(body).encode() if body else b"")
