import json


def test_a_shortcut_is_a_finding_and_the_status_is_0(cli):
    [audit] = cli("audit", "-d", "sample", "-s", "random", "-j", 1, "--json").json["audits"]
    verdicts = {check["check"]: check["verdict"] for check in audit["checks"]}
    assert (verdicts["length"], verdicts["contamination"], audit["faults"]) == ("finding", "ok", 0)


def test_leakage_is_a_fault_and_the_status_is_1(cli, mirror):
    done = cli("audit", "-d", "apda-twitter")
    assert done.status == 1
    assert "FAULT     9 of 532 test texts have a near-duplicate" in done.out
    [audit] = json.loads(cli("audit", "-d", "apda-twitter", "--json").out)["audits"]
    [sets] = [check["sets"] for check in audit["checks"] if check["verdict"] == "fault"]
    assert sum(map(len, sets)) == 9
    assert all(len({member["fold"] for member in members}) > 1 for members in sets)
