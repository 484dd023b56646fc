import { sweepStates } from '../config/state.js';
import { hookCall } from './call.js';
import { captureTranscripts } from './capturer.js';
import { recordEvent } from './recorder.js';

try {
  const call = hookCall();
  recordEvent(call);
  captureTranscripts(call);
  if (call.payload.hook_event_name === 'SessionEnd') sweepStates(call.data);
} catch {
  // Nothing may disturb the session. The next turn's capture goes on from the last cursor.
}
