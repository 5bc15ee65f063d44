"""One run: for each fault, a burst of traffic, a random pause, the fault, and the recovery."""

import random
import sys
import time
from collections import Counter, defaultdict

from benchmarks.faults.audit import audit, outcomes
from benchmarks.faults.deployment import Deployment
from benchmarks.faults.injections import Faults
from benchmarks.faults.traffic import Traffic

_OVERLAP = 0.25  # The share of faults that strike before the service has recovered from the one before.


def run(folder, plan, *, burst=1000, brokers=3, session_seconds=10, seed=0, **changes):
    """Inject the faults named in `plan`, in order, and return the report."""
    chance, started = random.Random(seed), time.monotonic()
    recoveries = defaultdict(list)
    with Deployment(folder, brokers, session_seconds, **changes) as deployment:
        deployment.start()
        deployment.wait_ready()
        traffic = Traffic(deployment.settings, chance)
        faults = Faults(deployment, traffic, chance)
        for number, name in enumerate(plan, 1):
            print(f"{time.monotonic() - started:5.0f} s  fault {number}/{len(plan)}: {name}", file=sys.stderr)
            traffic.send(burst)
            time.sleep(chance.uniform(0, burst / 8000))
            getattr(faults, name)()
            if chance.random() >= _OVERLAP or number == len(plan):
                healed = time.monotonic()
                deployment.wait_tagged()
                recoveries[name].append(time.monotonic() - healed)
                deployment.wait_ready()
        traffic.take_stock()
        deployment.stop_workers()
        breaches = audit(traffic.ledger, outcomes(deployment.settings))
    return {
        "events": len(traffic.ledger),
        "feedback": traffic.examples,
        "faults": dict(Counter(plan)),
        "breaches": breaches,
        "unplanned_exits": deployment.unplanned_exits,
        "slowest_recovery_seconds": {name: round(max(each), 1) for name, each in recoveries.items()},
        "seconds": round(time.monotonic() - started),
    }
