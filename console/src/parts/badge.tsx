// Phases, states and causes, coloured by what they mean.

export type Tone = "good" | "busy" | "warn" | "bad" | "plain";

const WORDS: Record<Exclude<Tone, "warn">, string> = {
  good: "Succeeded Ready Free",
  busy: "Running Held Shared",
  bad: "Failed OOMKilled DeadlineExceeded AdmissionFailed NodeLost NotReady Missing Overcommitted ExceedsQuota TooLarge Fits",
  plain: "Deleted JobStopped Unknown",
};
const TONES = new Map(
  Object.entries(WORDS).flatMap(([tone, words]) => words.split(" ").map((word) => [word, tone as Tone])),
);

export const toneOf = (word: string): Tone => TONES.get(word) ?? "warn";

export const Badge = ({ word, tone }: { word: string | null; tone?: Tone }) =>
  word ? <span class={`badge ${tone ?? toneOf(word)}`}>{word}</span> : <>–</>;

export const Badges = ({ words }: { words: string[] }) => (
  <span class="badges">{words.length === 0 ? "–" : words.map((word) => <Badge key={word} word={word} />)}</span>
);
