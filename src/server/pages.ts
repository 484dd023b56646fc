import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';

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

/**
 * Returns a function for a request whose path is unknown or malformed. If a browser sent it, the function answers with
 * the dashboard, which says so, and returns true.
 */
export function notFoundPage(folder: string): (request: FastifyRequest, reply: FastifyReply) => boolean {
  const page = readFileSync(join(folder, 'index.html'));
  return ({ method, headers, url }, reply) => {
    if (method !== 'GET' || !headers.accept?.includes('text/html') || API_PATH.test(url)) return false;
    reply.code(404).headers(HEADERS).type('text/html; charset=utf-8').send(page);
    return true;
  };
}
