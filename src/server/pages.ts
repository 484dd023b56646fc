import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { FastifyInstance } from 'fastify';

const VIEW_ROUTES = [
  '/',
  '/context',
  '/context/',
  '/history',
  '/history/',
  '/sessions',
  '/sessions/*',
  '/audit',
  '/audit/',
];
/** Programs use these paths, so an unknown one gets an error in JSON whatever the caller accepts. */
const API_PATH = /^\/(?:api|v1)\//;
const FILES: [routes: string[], name: string, type: string][] = [
  [VIEW_ROUTES, 'index.html', 'text/html'],
  [['/app.js'], 'app.js', 'text/javascript'],
  [['/app.css'], 'app.css', 'text/css'],
  [['/icon.svg'], 'icon.svg', 'image/svg+xml'],
];

const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-cache',
};

/** Serves the dashboard's static files from `folder`. They hold no data, so they need no token. */
export function addPageRoutes(app: FastifyInstance, folder: string): void {
  for (const [routes, name, type] of FILES) {
    const content = readFileSync(join(folder, name));
    for (const route of routes)
      app.get(route, { config: { roles: 'anyone' }, schema: { hide: true } }, (_, reply) =>
        reply.headers(HEADERS).type(`${type}; charset=utf-8`).send(content),
      );
  }
}

/** Gives a browser the dashboard for an unknown path, which then says so. Add this before the check of tokens. */
export function addUnknownPage(app: FastifyInstance, folder: string): void {
  const page = readFileSync(join(folder, 'index.html'));
  app.addHook('onRequest', (request, reply, done) => {
    const wantsPage = request.method === 'GET' && request.headers.accept?.includes('text/html');
    if (!request.is404 || !wantsPage || API_PATH.test(request.url)) done();
    else reply.code(404).headers(HEADERS).type('text/html; charset=utf-8').send(page);
  });
}
