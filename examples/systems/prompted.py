"""A prompted language model behind any OpenAI-compatible endpoint. It needs no training.

OPENAI_BASE_URL names the endpoint, up to and including /v1, and OPENAI_API_KEY holds the key if it
needs one. They are no parameters, because parameters are published in records.
"""

import os
from pathlib import Path

import requests
from requests.adapters import HTTPAdapter, Retry

from deceptbench import InputError, system


@system(files=["prompted.txt"])
def prompted(model="gpt-4o-mini", characters=8000):
    """A language model that is asked for the label, without examples"""
    if not (address := os.environ.get("OPENAI_BASE_URL")):
        raise InputError("Set OPENAI_BASE_URL to your endpoint, and OPENAI_API_KEY to its key.")
    prompt = Path("prompted.txt").read_text("utf-8")
    session = requests.Session()
    if key := os.environ.get("OPENAI_API_KEY", "").strip():
        session.headers["Authorization"] = f"Bearer {key}"
    retry = Retry(5, backoff_factor=1, status_forcelist=(429, 500, 502, 503), allowed_methods=None)
    session.mount(address, HTTPAdapter(max_retries=retry))

    def answer(text, labels):
        messages = [
            {"role": "system", "content": prompt.replace("{labels}", ", ".join(labels))},
            {"role": "user", "content": text[:characters]},
        ]
        response = session.post(
            f"{address.rstrip('/')}/chat/completions",
            json={"model": model, "messages": messages, "temperature": 0},
            timeout=120,
        )
        if not response.ok:
            raise RuntimeError(f"The endpoint answered {response.status_code}: {response.text}")
        return response.json()["choices"][0]["message"]["content"]

    return answer
