"""Setting a sandbox up for the CLIs that speak ACP: the three real ones, and a small one of our own."""

import json
import os
import sys
from pathlib import Path

import pytest

from tests.harness import clis
from tests.harness.chat_api import ChatApi

REAL = ("gemini", "opencode", "qwen")
SLOW = [pytest.param(cli, marks=pytest.mark.slow) for cli in REAL]
SMALL_AGENT = [sys.executable, "-I", "-S", str(Path(__file__).with_name("acp_agent.py"))]
START = 120  # seconds that a real one may take to start on a busy machine


def for_sandbox(sandbox, cli):
    """Starts the model, logs each CLI in to it, has each ask for permissions, and trusts the project."""
    api = ChatApi()
    if cli in REAL:
        sandbox.deadline = START
    sandbox.on_close.append(api.close)
    sandbox.on_failure.append(api.describe)
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{api.url}/v1"},
        "models": {"m": {"limit": {"context": 100_000, "output": 4000}}},
    }
    opencode = {
        "model": "scripted/m",
        "enabled_providers": ["scripted"],
        "provider": {"scripted": provider},
        "permission": {"bash": "ask", "edit": "ask"},
    }
    sandbox.env |= {
        "PATH": f"{clis.ACP_BIN}{os.pathsep}{sandbox.env['PATH']}",
        "GEMINI_API_KEY": "dummy",
        "GOOGLE_GEMINI_BASE_URL": api.url,
        "GEMINI_MODEL": "gemini-2.5-pro",
        "OPENAI_API_KEY": "dummy",
        "OPENAI_BASE_URL": f"{api.url}/v1",
        "OPENAI_MODEL": "m",
        "OPENCODE_CONFIG_CONTENT": json.dumps(opencode),
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
    }
    sandbox.write(sandbox.home / ".gemini/trustedFolders.json", {str(sandbox.project): "TRUST_FOLDER"})
    sandbox.write(sandbox.home / ".qwen/settings.json", {"tools": {"approvalMode": "default"}})
    return api


def keys_for(cli):
    """The keys of an agent's table."""
    return {"cli": cli, "command": SMALL_AGENT} if cli == "acp" else {"cli": cli}
