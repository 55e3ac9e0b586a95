import json
import subprocess
import sys


def test_the_accuracy_targets_are_met_on_the_public_mails(shared):
    command = [sys.executable, shared / "tools/score_email.py", shared / "data/email"]
    command += ["--replies", "parlant_adapters.email:new_text"]
    command += ["--automated", "parlant_adapters.email:is_automated"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    score = json.loads(output.splitlines()[-1])
    assert score["replies"]["lenient"] >= 130
    assert score["replies"]["lost"] == 0
    assert score["automated"]["missed"] <= 1
    assert score["automated"]["human_blocked"] == 0
