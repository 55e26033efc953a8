// A link to a collapsed table opens it, and printing opens them all.

function openLinked() {
  const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  if (!target?.matches(".riskbook details")) return;
  target.open = true;
  target.scrollIntoView();
}

addEventListener("load", openLinked);
addEventListener("hashchange", openLinked);
addEventListener("beforeprint", () => {
  for (const table of document.querySelectorAll(".riskbook details")) table.open = true;
});
