// Labels the same tickets alone and in packs. Its arguments go to agent-loop, to choose the host and the model.
import { execa } from "execa";
import { seeded } from "../../test/support/kill.js";
import { CLI, table } from "../measure.js";

/** Written and labelled by a model. */
const TICKETS = {
  bug: [
    "The export button does nothing on Safari",
    "App crashes when I rotate my phone",
    "Dates in the report are one day off",
    "Search finds nothing for names with an accent",
    "Uploading a PNG gives error 500",
    "The sidebar covers the text on small screens",
    "Notifications arrive twice",
    "My draft vanished after I pressed save",
    "Sorting by size puts 10 before 9",
    "The reset link in the email is dead",
    "Memory use climbs until the tab freezes",
    "Deleted comments come back after a reload",
    "The calendar shows a blank page since the update",
    "Pasting a table loses its last row",
    "Sync is stuck at 99 percent",
  ],
  feature: [
    "Please add a dark theme",
    "It would be great to export to Markdown",
    "Support for passkeys",
    "Let us pin messages to the top",
    "I wish there were keyboard shortcuts",
    "Offer a Polish translation",
    "Allow more than one owner for a project",
    "A weekly summary by email would help",
    "Make an app for the watch",
    "We need webhooks for new comments",
    "Give us a way to undo a move",
    "Add recurring tasks",
    "An offline mode would be useful on trains",
    "Custom colours for labels, please",
    "Consider a public API for reports",
  ],
  billing: [
    "I was charged twice in March",
    "Send me last year's invoices",
    "How do I change my credit card?",
    "I want a refund for the unused seats",
    "Our VAT number is missing from the receipt",
    "Switch us from monthly to yearly payment",
    "Why did the price go up?",
    "Cancel my subscription before it renews",
    "Can we pay by bank transfer?",
    "Is there a discount for charities?",
    "The payment was declined but the money left my account",
    "Bill us in euros from now on",
    "When is the next payment due?",
    "We paid for 10 seats and were billed for 12",
    "Does the coupon apply to renewals?",
  ],
  account: [
    "I forgot my password",
    "Please delete my profile and all my data",
    "How do I change my email address?",
    "I lost the phone with my two-factor codes",
    "Merge my two logins into one",
    "Someone else signed in as me",
    "Change my username to my married name",
    "I am locked out after too many attempts",
    "Remove a former colleague's access",
    "Make Priya the administrator in my place",
    "Reactivate the profile that I closed",
    "Unlink my Google sign-in",
    "Sign me out on all devices",
    "Where do I set my recovery phone number?",
    "My login was suspended and I do not know why",
  ],
};

const random = seeded(1);
const rows = Object.entries(TICKETS)
  .flatMap(([label, titles]) => titles.map((title) => ({ title, label, place: random() })))
  .sort((a, b) => a.place - b.place);
const labels = Object.keys(TICKETS);
const schema = { type: "object", properties: { label: { enum: labels } }, required: ["label"] };
const job = ["--each", "lines", "--no-session", "--jobs", "1", "--json-schema", JSON.stringify(schema)];
const prompt = `Label this support ticket as one of: ${labels.join(", ")}.`;

const figures = [];
for (const pack of [undefined, 5, 20]) {
  const started = performance.now();
  const { stdout, stderr } = await execa(
    process.execPath,
    [CLI, ...job, "-p", prompt, ...(pack ? ["--pack", String(pack)] : []), ...process.argv.slice(2)],
    { input: rows.map(({ title }) => title).join("\n"), reject: false },
  );
  const results = stdout.split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));
  if (results.length !== rows.length) throw new Error(`The batch stopped:\n${stderr}`);
  const total = (count) => results.reduce((sum, result) => sum + Number(count(result)), 0);
  figures.push([
    pack ?? "none",
    total(({ data, index }) => data?.label === rows[index].label),
    total(({ error }) => error !== null),
    total(({ usage }) => usage.requests),
    total(({ usage }) => usage.input_tokens + usage.output_tokens),
    (performance.now() - started) / 1000,
  ]);
}
table(`${rows.length} tickets`, ["--pack", "Right", "Failed", "Requests", "Tokens", "Seconds"], figures);
