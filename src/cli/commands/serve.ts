import { randomBytes } from 'node:crypto';
import type { AddressInfo } from 'node:net';
import { dirname, join, resolve } from 'node:path';
import { BriefedError, causeOf, invalidArgument } from '../../base/errors.js';
import { resolveHomeLinks } from '../../base/home-links.js';
import { HostFiles } from '../../loader/host-files.js';
import { diskHost } from '../../loader/hosts/disk.js';
import { startingFolder } from '../../loader/launch-context.js';
import { enforcedManagedDir, readTrust } from '../../prove/approval/trust.js';
import { createApp } from '../../server/app.js';
import { parseLimitFlags } from '../../server/collector/limits.js';
import { readJobSettings } from '../../server/jobs/settings.js';
import { startJobs } from '../../server/jobs/start.js';
import { ProcessMetrics } from '../../server/metrics/process.js';
import type { ServerContext } from '../../server/server-context.js';
import { readAuditTrust } from '../../server/sync/collector-trust.js';
import type { ServeFlags } from '../declare/serve.js';
import { ledgerPlaces, openNamedLedger } from '../open-ledger.js';
import { printLines } from '../terminal/output.js';
import { printableLines } from '../terminal/text.js';

function parsePort(written: string): number {
  if (/^\d{1,5}$/.test(written.trim()) && Number(written) < 65_536) return Number(written);
  throw invalidArgument(`Invalid port "${written}". Expected a number from 0 to 65535.`);
}

function canBeLocal({ host, database }: ServeFlags): boolean {
  return !database && ['127.0.0.1', 'localhost', '::1'].includes(host);
}

/** Without `--local`, a ledger that has ever had a token is a collector's, which never reads this machine's sessions. */
async function createContext(dir: string, flags: ServeFlags): Promise<ServerContext> {
  const { all, database, local } = flags;
  if (local && !canBeLocal(flags))
    throw invalidArgument('--local needs a loopback --host, and no --database or BRIEFED_DATABASE.');
  const places = ledgerPlaces();
  const { managedDir } = enforcedManagedDir(new HostFiles(diskHost));
  const cwd = startingFolder(new HostFiles(diskHost), resolve(dir));
  const ownTrust: ServerContext['trust'] = () => readTrust(new HostFiles(diskHost), { data: places.data, managedDir });
  ownTrust(); // An invalid policy stops the command now, rather than at the first request.
  const ledger = await openNamedLedger({ database });
  const hasTokens = (await ledger.store.db.selectFrom('tokens').select('id').limit(1).execute()).length > 0;
  const isLocal = local || (!hasTokens && canBeLocal(flags));
  return {
    ledger,
    local: isLocal ? { ...places, managedDir, cwd, all, secret: randomBytes(24).toString('base64url') } : undefined,
    embeddedData: database ? places.data : undefined,
    home: { home: places.home, ...resolveHomeLinks(places.home) },
    metrics: new ProcessMetrics(),
    trust: isLocal ? () => readAuditTrust(new HostFiles(diskHost), { ...places, managedDir }).trust : ownTrust,
    log: (message) => process.stderr.write(`${new Date().toISOString()} ${printableLines(message)}\n`),
  };
}

export async function run(dir: string, flags: ServeFlags): Promise<void> {
  const port = parsePort(flags.port);
  const limits = parseLimitFlags(flags);
  const settings = readJobSettings(flags, ledgerPlaces().data, process.env);
  const context = await createContext(dir, flags);
  const app = await createApp(context, { web: join(dirname(__filename), 'web'), ...limits });
  await app.listen({ port, host: flags.host }).catch(async (error) => {
    await context.ledger.close();
    const message = `Cannot listen on ${flags.host}:${port} (${causeOf(error)}). Choose another --port or --host.`;
    throw new BriefedError('port-unavailable', message);
  });
  const jobs = startJobs(context, settings);
  const host = flags.host.includes(':') ? `[${flags.host}]` : flags.host;
  const origin = `http://${host}:${(app.server.address() as AddressInfo).port}`;
  printLines([
    context.local ? `The dashboard is at ${origin}/#token=${context.local.secret}` : `The collector is at ${origin}`,
    ...(!context.local && canBeLocal(flags)
      ? ['It is a collector because its ledger has tokens. For your own dashboard, add --local.']
      : []),
  ]);

  await new Promise((stop) => {
    for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, stop);
  });
  await app.close();
  await jobs.stop();
  await context.ledger.close();
}
