"""A scripted OpenAI-compatible chat endpoint on loopback.

`scripts` maps a marker to a list of steps. A request that offers tools gets the next step of the first script whose
marker is in one of its user messages, so a subagent follows its own script when its goal carries its own marker.

A step is {"say": text}, {"call": [[tool, arguments], ...]} or {"fail": status}. In a step, "{last:REGEX}" stands for
the latest match in the tool results, for ids that the host makes up. A request for JSON gets the answer `structured`.
"""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "mock-model"
USAGE = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}


class ChatModel(ThreadingHTTPServer):
    def __init__(self, port, scripts, structured):
        super().__init__(("127.0.0.1", port), Handler)
        self.scripts, self.structured = scripts, structured
        self.requests, self.calls_made, self.lock = [], 0, threading.Lock()

    def reply_to(self, request):
        self.requests.append(request)
        if not request.get("tools"):
            return {"content": json.dumps(self.structured) if request.get("response_format") else "Scripted run"}
        steps = next((steps for marker, steps in self.scripts.items() if marker in text_of(request, "user")), [])
        if not steps:
            return {"content": "(script finished)"}
        results = text_of(request, "tool")
        step = json.loads(
            re.sub(r"\{last:(.+?)\}", lambda found: re.findall(found[1], results)[-1], json.dumps(steps.pop(0)))
        )
        message = step if "fail" in step else {"content": step.get("say")}
        for index, (name, arguments) in enumerate(step.get("call", [])):
            self.calls_made += 1
            function = {"name": name, "arguments": json.dumps(arguments)}
            call = {"index": index, "id": f"call_{self.calls_made}", "type": "function", "function": function}
            message.setdefault("tool_calls", []).append(call)
        return message


def text_of(request, role):
    return "\n".join(str(each.get("content")) for each in request["messages"] if each["role"] == role)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if not self.path.endswith("/v1/models"):
            return self.send_error(404)
        return self.send(json.dumps({"object": "list", "data": [{"id": MODEL, "object": "model"}]}))

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not self.path.endswith("/chat/completions"):
            return self.send_error(404)
        request = json.loads(body)
        with self.server.lock:
            message = {"role": "assistant", **self.server.reply_to(request)}
        if "fail" in message:
            return self.send_error(message["fail"])
        end = {"index": 0, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
        head = {"id": f"chatcmpl-{len(self.server.requests)}", "created": 0, "model": MODEL}
        if not request.get("stream"):
            choices = [end | {"message": message}]
            return self.send(json.dumps(head | {"object": "chat.completion", "choices": choices, "usage": USAGE}))
        head["object"] = "chat.completion.chunk"
        chunks = [
            head | {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
            head | {"choices": [end | {"delta": {}}], "usage": USAGE},
        ]
        events = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)
        return self.send(events + "data: [DONE]\n\n", "text/event-stream")

    def send(self, text, content_type="application/json"):
        data = text.encode()
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        pass
