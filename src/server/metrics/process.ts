import { Counter, Gauge, Registry } from 'prom-client';

/** What this process has done since it started. Collectors that share a database each have their own values. */
export class ProcessMetrics {
  readonly registry = new Registry();
  private readonly registers = [this.registry];

  readonly ingestRequests = new Counter({
    name: 'briefed_ingest_requests_total',
    help: 'Requests that sent records to this process, by route and HTTP status.',
    labelNames: ['route', 'status'],
    registers: this.registers,
  });

  readonly outputRequests = new Counter({
    name: 'briefed_output_requests_total',
    help: 'Requests that this process made to a receiver, by whether the receiver accepted them.',
    labelNames: ['output', 'result'],
    registers: this.registers,
  });

  // Prometheus sets the label `job` itself, so these use `task`.
  readonly jobFailures = new Counter({
    name: 'briefed_job_failures_total',
    help: 'Runs of a background job that failed in this process.',
    labelNames: ['task'],
    registers: this.registers,
  });

  readonly jobFailing = new Gauge({
    name: 'briefed_job_failing',
    help: 'Whether the latest run of a background job failed in this process.',
    labelNames: ['task'],
    registers: this.registers,
  });

  constructor() {
    const help = 'The version of briefed that this process runs.';
    const info = new Gauge({ name: 'briefed_build_info', help, labelNames: ['version'], registers: this.registers });
    info.set({ version: BRIEFED_VERSION }, 1);
  }
}
