// Fields whose values are in the URL.
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { useScope } from "../state/scope";
import { refine } from "./table";

const TYPING_PAUSE_MILLIS = 250;

export const Filters = ({ children }: { children: ComponentChildren }) => (
  <div class="filters" role="search">
    {children}
  </div>
);

export function TextFilter({ name, label, example }: { name: string; label: string; example?: string }) {
  const value = useScope().place[name] ?? "";
  // What is typed, until the URL has it.
  const [draft, setDraft] = useState<string>();
  const typing = useRef(false);
  useEffect(() => {
    if (draft === undefined) return;
    const timer = setTimeout(() => {
      // Back undoes a whole entry, and not each pause in it.
      refine({ [name]: draft }, typing.current);
      typing.current = true;
      setDraft(undefined);
    }, TYPING_PAUSE_MILLIS);
    return () => clearTimeout(timer);
  }, [draft, name]);
  return (
    <label class={name === "search" ? "grows" : undefined}>
      {label}
      <input
        type="search"
        name={name}
        value={draft ?? value}
        placeholder={example}
        autocomplete="off"
        autocapitalize="none"
        spellcheck={false}
        onInput={(event) => setDraft(event.currentTarget.value)}
        onBlur={() => (typing.current = false)}
      />
    </label>
  );
}

/** A value, or a value and its text. */
export type Choice = string | readonly [string, string];

export const Options = ({ choices }: { choices: readonly Choice[] }) => (
  <>
    {choices.map((choice) => {
      const [value, text] = typeof choice === "string" ? [choice, choice] : choice;
      return (
        <option key={value} value={value}>
          {text}
        </option>
      );
    })}
  </>
);

interface ChoiceFilterProps {
  name: string;
  label: string;
  choices: readonly Choice[];
  /** The text of giving no value. */
  none?: string;
}

export const ChoiceFilter = ({ name, label, choices, none = "Any" }: ChoiceFilterProps) => (
  <label>
    {label}
    <select
      name={name}
      value={useScope().place[name] ?? ""}
      onChange={(event) => refine({ [name]: event.currentTarget.value })}
    >
      <Options choices={[["", none], ...choices]} />
    </select>
  </label>
);
