import subprocess
import sys
from pathlib import Path


def test_random_sequences_keep_to_the_model_of_custody(anywhere):
    command = [sys.executable, Path(__file__).with_name("custody_model.py"), "0", "4", "50"]
    done = subprocess.run(command, env=anywhere.environment, capture_output=True, text=True, check=False)
    assert done.stdout == "4 of 4 sequences hold\n", done.stdout + done.stderr
