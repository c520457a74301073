// Lists the public Rust API from the pages that rustdoc wrote into the folder given.
import { readdirSync, readFileSync } from "node:fs";

const ENTITIES = { "&lt;": "<", "&gt;": ">", "&amp;": "&", "&#x27;": "'", "&#39;": "'", "&quot;": '"', "&nbsp;": " " };
const plain = (html) =>
  html.replace(/<div class="where">/g, " ").replace(/<summary.*?<\/summary>|<a href="#" class="tooltip".*?<\/a>|<[^>]*>/g, "")
    .replace(/&[^;\s]*;/g, (entity) => ENTITIES[entity] ?? entity).replace(/\s+/g, " ").trim();

const folder = process.argv[2];
for (const page of readdirSync(folder, { recursive: true }).filter((name) => /[a-z]+\.\w+\.html$/.test(name) && !name.startsWith("toolkit/")).sort()) {
  const html = readFileSync(`${folder}/${page}`, "utf8").split('id="blanket-implementations"')[0];
  const declaration = html.match(/<pre class="rust item-decl">(.*?)<\/pre>/s);
  if (!declaration) continue;
  console.log(`${page.replace(/[a-z]+\.(\w+)\.html/, "$1").replace("/", "::")}: ${plain(declaration[1])}`);
  // The methods of a trait's impls say nothing new.
  const headers = html.matchAll(/<section id="[^"]*" class="(impl|method|associatedconstant)">.*?<h[34] class="code-header">(.*?)<\/h[34]>/gs);
  const lines = [...headers].map(([, , header]) => plain(header)).filter((line) => /^(pub|impl) ?/.test(line) && !/Freeze|Unpin|Structural|BuildError|\w+Parts\b/.test(line));
  for (const line of new Set(lines.sort())) console.log(`    ${line}`);
}
