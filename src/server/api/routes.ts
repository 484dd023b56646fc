import type { FastifyInstance, FastifyReply } from 'fastify';
import { identifyProject } from '../../base/git/project-identity.js';
import { createLoader } from '../../loader/hosts/machine.js';
import { listProjectRoots } from '../../observe/ledger/queries.js';
import { HttpError, withErrorStatus } from '../access.js';
import { SECTION_PREFIXES } from '../jobs/findings.js';
import { objectSchema, type SchemaProperties } from '../openapi.js';
import type { ReadingStatus, ServerContext } from '../server-context.js';
import { SILENT_DAYS_SCHEMA } from '../silent-machines.js';
import { type AuditQuery, readStoredAudit } from './audit.js';
import { contextOverview } from './context-overview.js';
import { previewRead } from './context-read.js';
import { type FileQuery, namedInstructions } from './context-selection.js';
import { compareTexts } from './context-texts.js';
import { previewTrim } from './context-trim.js';
import type { FilterQuery } from './filter.js';
import { readHistory } from './history.js';
import { readHistoryActions } from './history-actions.js';
import { ProjectLister } from './projects.js';
import { readReadingStatus } from './reading.js';
import { readSessionDetail, readStoredText, type SessionQuery } from './sessions.js';
import { MARKED_SECTIONS } from './sessions-findings.js';
import { listSessionPage, type SessionListQuery } from './sessions-list.js';

/** PostgreSQL and the file system both reject a NUL character. */
const PATH_SCHEMA = { type: 'string', maxLength: 4096, pattern: '^[^\\u0000]*$' };
const NAME_SCHEMA = { ...PATH_SCHEMA, minLength: 1 };
const FILTER_SCHEMAS = {
  project: { ...NAME_SCHEMA, description: 'The project to show. The default is all projects' },
  since: { ...NAME_SCHEMA, description: 'The start of the period, such as 12h, 7d or 2026-03-01' },
};
const PAGE_SCHEMA = { type: 'integer', minimum: 1, maximum: 1_000_000, description: 'The page of this section' };
const AUDIT_SCHEMAS = {
  ...FILTER_SCHEMAS,
  machine: { ...NAME_SCHEMA, description: 'The name of the token that sent the sessions' },
  silent: SILENT_DAYS_SCHEMA,
  ...Object.fromEntries(Object.keys(SECTION_PREFIXES).map((name) => [name, PAGE_SCHEMA])),
};

export interface ServerInfo extends ReadingStatus {
  /** Present on a local dashboard, and absent on a collector. */
  local?: { cwd: string; root: string; project: string; home: string };
  projects: string[];
  /** On a collector, the names of all ingest tokens. A revoked one stays, since its sessions do. */
  machines?: string[];
  /** The number of requests a minute that the caller may make. Absent if there is no limit. */
  rate?: number;
}

/** The Fastify options of a dashboard route, given its query parameters. Every such route needs the role `read`. */
function dashboardRoute(summary: string, optional?: SchemaProperties, required: SchemaProperties = {}): object {
  const schema = optional ? { summary, querystring: objectSchema(required, optional) } : { summary };
  return { config: { roles: ['read'] }, schema };
}

async function listProjectNames(ledger: ServerContext['ledger']): Promise<string[]> {
  return (await listProjectRoots(ledger)).map(({ project }) => project);
}

async function listMachineNames({ store }: ServerContext['ledger']): Promise<string[]> {
  const rows = await store.db.selectFrom('tokens').select('name').distinct().where('role', '=', 'ingest').execute();
  return rows.map(({ name }) => name).sort();
}

async function readServerInfo(server: ServerContext, rate: number, projectsAtStart: string[]): Promise<ServerInfo> {
  const { ledger, local } = server;
  const status = await readReadingStatus(server);
  // SQLite has one connection, which the first read may hold for long. Its progress must not wait for that.
  const projects = local && status.reading ? projectsAtStart : await listProjectNames(ledger);
  if (!local) return { ...status, projects, machines: await listMachineNames(ledger), rate: rate || undefined };
  const { root, project } = identifyProject(local.cwd);
  return { ...status, local: { cwd: local.cwd, root, project, home: local.home }, projects };
}

/** Each request creates a new loader, so that the response reflects the files on disk now. */
function addContextRoutes(app: FastifyInstance, { local, ledger }: ServerContext): void {
  const inCheckout = <T>(query: (cwd: string) => T): T => {
    if (!local)
      throw new HttpError(404, 'A collector has no project files. Run briefed serve in the project, on your machine.');
    // The caller owns this machine, so the message may name its files.
    return withErrorStatus(409, () => query(local.cwd));
  };

  app.get<{ Querystring: FileQuery }>(
    '/api/context',
    dashboardRoute('The files that load, wait or are skipped, the findings, and the text of one file', {
      file: { ...PATH_SCHEMA, description: 'The name of an instruction file, or of a file with a finding' },
      line: { type: 'integer', minimum: 1, description: 'A line in the page of text to return' },
      finding: {
        type: 'string',
        maxLength: 200,
        description: 'The fingerprint of a finding, whose line replaces line',
      },
    }),
    async ({ query }) => inCheckout((cwd) => contextOverview(cwd, query)),
  );

  const target = { type: 'string', maxLength: 32, description: 'A share of the launch, such as 50%, or tokens' };
  app.get<{ Querystring: { target: string } }>(
    '/api/context/trim',
    dashboardRoute('The plan of trim for a target. Nothing is written', {}, { target }),
    async ({ query }) => inCheckout((cwd) => previewTrim(ledger, cwd, query.target)),
  );

  app.get<{ Querystring: { path: string } }>(
    '/api/context/read',
    dashboardRoute('What a Read of a path would load', { path: { ...PATH_SCHEMA, default: '' } }),
    async ({ query }) => inCheckout((cwd) => previewRead(createLoader({ cwd }), query.path)),
  );

  app.get<{ Querystring: { name?: string; line: number } }>(
    '/api/context/file',
    dashboardRoute('An instruction file as written and as delivered', {
      name: PATH_SCHEMA,
      line: { type: 'integer', minimum: 1, default: 1 },
    }),
    async ({ query }) =>
      inCheckout((cwd) => {
        // The name only selects one of the files that the loader read. It is never opened as a path.
        const found = namedInstructions(createLoader({ cwd })).find(({ name }) => name === query.name);
        if (!found) throw new HttpError(404, 'No instruction file of that name loads here.');
        return compareTexts(found, query.line);
      }),
  );
}

/** Marks a response that may cover only a part of the sessions. */
async function markIfIncomplete(server: ServerContext, reply: FastifyReply): Promise<void> {
  if ((await readReadingStatus(server)).reading) reply.header('briefed-incomplete', 'true');
}

export async function addDashboardRoutes(app: FastifyInstance, server: ServerContext, rate: number): Promise<void> {
  app.addHook('preHandler', async ({ routeOptions: { url = '' } }, reply) => {
    if (url === '/api/history' || url === '/api/sessions') await markIfIncomplete(server, reply);
  });

  const about = dashboardRoute('The projects that this server can show, and its progress in reading sessions');
  const projectsAtStart = server.local ? await listProjectNames(server.ledger) : [];
  app.get('/api/about', about, () => readServerInfo(server, rate, projectsAtStart));

  const audit = dashboardRoute('The totals of the stored audits, and the status of the ledger', AUDIT_SCHEMAS);
  app.get<{ Querystring: AuditQuery }>('/api/audit', audit, ({ query }) => readStoredAudit(server, query));

  const projects = new ProjectLister(server);
  app.get('/api/projects', dashboardRoute('Each project with its manifest, gate and last session'), () =>
    projects.list(),
  );

  addContextRoutes(app, server);

  const history = dashboardRoute('What loaded and what it cost', FILTER_SCHEMAS);
  app.get<{ Querystring: FilterQuery }>('/api/history', history, ({ query }) => readHistory(server, query));

  const actions = dashboardRoute('The actions and unused definitions of briefed report', FILTER_SCHEMAS);
  app.get<{ Querystring: FilterQuery }>('/api/history/actions', actions, ({ query }) =>
    readHistoryActions(server, query),
  );

  app.get<{ Querystring: SessionListQuery }>(
    '/api/sessions',
    dashboardRoute('A page of sessions, newest first', {
      ...FILTER_SCHEMAS,
      id: { ...NAME_SCHEMA, description: 'The start of an id. All projects and periods are searched' },
      machine: { ...NAME_SCHEMA, description: 'The name of the token that sent the sessions' },
      with: { enum: MARKED_SECTIONS, description: 'Lists only the sessions with such findings' },
      before: { ...NAME_SCHEMA, description: 'The `next` value of the previous page' },
    }),
    ({ query }) => listSessionPage(server, query),
  );

  const moment = {
    at: { ...NAME_SCHEMA, description: "The start of a prompt's id. The default is the last prompt" },
    agent: { ...NAME_SCHEMA, description: "A subagent's id" },
    file: { ...NAME_SCHEMA, description: 'A file whose texts, findings and gate actions to add' },
    time: {
      type: 'string',
      pattern: '^\\d{4}-\\d\\d-\\d\\dT[\\d:.]{8,18}Z$',
      description: 'The time of one event, in UTC',
    },
  };
  app.get<{ Querystring: SessionQuery }>(
    '/api/session',
    dashboardRoute("One agent's loads and context", moment, { id: NAME_SCHEMA }),
    ({ query }) => readSessionDetail(server, query),
  );

  const text = dashboardRoute('A stored text', {}, { sha256: { type: 'string', pattern: '^[0-9a-f]{64}$' } });
  app.get<{ Querystring: { sha256: string } }>('/api/session/text', text, ({ query }) =>
    readStoredText(server, query.sha256),
  );
}
