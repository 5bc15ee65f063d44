"""One run: for each fault, a burst of traffic, a random pause, the fault, and the recovery."""

import random
import sys
import time
from collections import Counter, defaultdict
from dataclasses import replace

from benchmarks.faults.audit import audit, learned, outcomes
from benchmarks.faults.deployment import Deployment
from benchmarks.faults.injections import Faults
from benchmarks.faults.traffic import Traffic
from streamer.learning.status import read_status

_OVERLAP = 0.25  # The share of faults that strike before the service has recovered from the one before.


def run(folder, plan, *, burst=1000, brokers=3, session_seconds=10, seed=0, stop=None, **changes):
    """Inject the faults named in `plan`, in order, until `stop` is set, and return the report."""
    chance, started = random.Random(seed), time.monotonic()
    injected, recoveries = Counter(), defaultdict(list)
    with Deployment(folder, brokers, session_seconds, **changes) as deployment:
        deployment.start()
        deployment.wait_ready()
        traffic = Traffic(deployment.settings, chance)
        faults = Faults(deployment, traffic, chance)
        for number, name in enumerate(plan, 1):
            if stop and stop.is_set():
                break
            print(f"{time.monotonic() - started:5.0f} s  fault {number}/{len(plan)}: {name}", file=sys.stderr)
            traffic.send(burst)
            time.sleep(chance.uniform(0, burst / 8000))
            getattr(faults, name)()
            injected[name] += 1
            if chance.random() >= _OVERLAP:
                healed = time.monotonic()
                deployment.wait_tagged()
                recoveries[name].append(time.monotonic() - healed)
                deployment.wait_ready()
        deployment.wait_tagged()
        traffic.take_stock()
        counts = learned(deployment)
        set_aside = read_status(faults.store).learning.set_aside
        breaches = audit(traffic.ledger, outcomes(deployment.settings))
        print(f"audit: {breaches}", file=sys.stderr)
        # A learner of another group reads the same feedback again, with no faults.
        deployment.settings = replace(deployment.settings, group=f"{deployment.settings.group}-calm")
        deployment.start_worker("learner")
        breaches["feedback_counts_differ"] = int(counts != learned(deployment))
    return {
        "events": len(traffic.ledger),
        "feedback": traffic.examples,
        "faults": dict(injected),
        "feedback_set_aside": set_aside,
        "breaches": breaches,
        "unplanned_exits": deployment.unplanned_exits,
        "slowest_recovery_seconds": {name: round(max(each), 1) for name, each in recoveries.items()},
        "seconds": round(time.monotonic() - started),
    }
