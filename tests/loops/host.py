"""A thread whose totals are read as the recorder reads them: at syncs and after long gaps."""

from support.program import US


class Host:
    def __init__(self, thread):
        self.thread, self.origin, self.off_cpu = thread, thread.now, 0
        self.totals = dict.fromkeys(["system_ns", "run_queue_ns", "involuntary_switches"], 0)
        self.totals.update(voluntary_switches=1, minor_faults=0, major_faults=0)
        self.read()

    def read(self):
        thread = self.thread
        cpu_ns = thread.now - self.origin - self.off_cpu
        thread.program.add(
            "thread_states", time_ns=thread.now, thread=thread.id, cpu_ns=cpu_ns, **self.totals
        )

    def spend(self, ns, on_cpu=True, **growth):
        self.thread.now += ns
        self.off_cpu += 0 if on_cpu else ns
        for name, amount in growth.items():
            self.totals[name] += amount
        if ns > 100 * US:
            self.read()

    def sleep(self, ns):
        self.spend(ns, False, voluntary_switches=1)

    def lose_cpu(self, ns):
        self.spend(ns, False, involuntary_switches=1, run_queue_ns=ns)

    def sync(self, *target, **call):
        self.thread.sync(*target, **call)
        self.read()
