import { signatureNamespace } from '../approval/manifest-paths.js';
import { type SignatureCheck, type SignedText, verifySignature } from '../approval/signature.js';
import type { Trust } from '../approval/trust.js';

/** It differs from every manifest's namespace, so neither kind of signature can pass for the other. */
export function waiverNamespace(project: string | undefined): string {
  const ofManifest = signatureNamespace(project === undefined ? 'managed' : 'project', project);
  return ofManifest.replace('briefed:', 'briefed-waiver:');
}

/** A key may waive in the projects whose manifests it may sign, so the signers' patterns are read for both namespaces. */
export function verifyWaiver(signed: SignedText, trust: Trust, at: string): SignatureCheck {
  const signers = trust.signers.replace(/([",!])briefed:/g, '$1briefed-waiver:');
  return verifySignature(signed, { ...trust, signers }, at);
}
