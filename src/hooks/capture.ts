import { sweepStates } from '../config/state.js';
import { hookCall } from './call.js';
import { captureTranscripts } from './capturer.js';
import { governanceIn, hasManifest, recordGovernance } from './governance.js';
import { HookProject } from './project.js';
import { recordEvent } from './recorder.js';

try {
  const call = hookCall();
  recordEvent(call);
  captureTranscripts(call);
  if (call.payload.hook_event_name === 'SessionEnd') sweepStates(call.data);
  const project = new HookProject(call);
  if (call.payload.prompt_id && hasManifest(project)) recordGovernance(call, governanceIn(call, project));
} catch {
  // Nothing may disturb the session. The next turn's capture goes on from the last cursor.
}
