"""Put questions to one model through the Python interface: `ask.py MODEL QUESTIONS_AS_JSON`."""

import json
import sys
import time

import plpcf

if __name__ == "__main__":
    questions = json.loads(sys.argv[2])
    start = time.perf_counter()
    model = plpcf.load(sys.argv[1])
    results = [model.query(*each["goals"], evidence=each["evidence"], do=each["do"]) for each in questions]
    answers = [{str(key): float(value) for key, value in result.items()} for result in results]
    print(json.dumps({"seconds": time.perf_counter() - start, "answers": answers}))
