import type { JSX } from 'preact';
import { Card } from './components.js';
import { signIn } from './token.js';

export function SignIn({ refusal }: { refusal?: string }): JSX.Element {
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    signIn(String(new FormData(event.target as HTMLFormElement).get('token')));
  };
  return (
    <Card
      title="Sign in"
      hint="On your own machine, paste the address that briefed serve printed. It is new for each run. On a collector, enter a token with the role read."
    >
      {refusal && (
        <p class="problem" role="alert">
          {refusal}
        </p>
      )}
      <form class="controls sign-in" onSubmit={submit}>
        <label>
          Token or address
          <input name="token" type="password" autocomplete="off" required ref={focusOnce} />
        </label>
        <button type="submit">Sign in</button>
      </form>
    </Card>
  );
}

function focusOnce(input: HTMLInputElement | null): void {
  input?.focus();
}
