// Asks for a token.
import { useEffect, useRef, useState } from "preact/hooks";
import { canBeToken } from "../api/token";

interface SignInProps {
  /** The status with which the server refused the last token. */
  refused: number | undefined;
  onToken: (token: string) => void;
}

export function SignIn({ refused, onToken }: SignInProps) {
  const field = useRef<HTMLInputElement>(null);
  const [problem, setProblem] = useState(
    refused && (refused === 403 ? "That token may not read the cluster." : "The server does not know that token."),
  );
  useEffect(() => field.current?.focus(), []);

  function submit(event: Event) {
    event.preventDefault();
    const token = field.current?.value.trim() ?? "";
    if (canBeToken(token)) onToken(token);
    else setProblem("That is not a token: one has only plain letters, digits and punctuation. Copy it again.");
  }

  return (
    <main>
      <form id="sign-in" class="panel" onSubmit={submit}>
        <h1>Sign in to reckon</h1>
        <p>This server needs a token. Whoever runs it can give you one. It is kept until you close this tab.</p>
        <label>
          Token
          <input id="token" ref={field} type="password" autocomplete="off" required />
        </label>
        {problem && (
          <p class="notice bad" role="alert">
            {problem}
          </p>
        )}
        <button class="primary">Sign in</button>
      </form>
    </main>
  );
}
