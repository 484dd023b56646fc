import { join } from 'node:path';
import { runNeeded } from './needs.js';

/** Writes a self-signed certificate for `localhost` and its key into a folder, and returns their paths. */
export function selfSignedCertificate(folder, name) {
  const certificate = join(folder, `${name}.crt`);
  const key = join(folder, `${name}.key`);
  const request = 'req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=localhost';
  const files = ['-addext', 'subjectAltName=DNS:localhost', '-keyout', key, '-out', certificate];
  runNeeded('openssl', [...request.split(' '), ...files], { stdio: 'pipe' });
  return { certificate, key };
}
