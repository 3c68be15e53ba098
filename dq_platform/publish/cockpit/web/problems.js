// The open incidents as problems: each is its head, with the consequences that the file holds.

let openProblems = null;

function problems() {
  openProblems ??= [...groupBy(rowsOf("incidents"), (incident) => incident.problem_id).values()].map(asProblem);
  return openProblems;
}

function asProblem(incidents) {
  const [head, ...consequences] = incidents;
  const productsOf = (incident) => [incident.data_product, ...productsIn(incident.affected_data_products)];
  // A filter also finds a problem for the owners and products that it reaches.
  const reaches = {
    owner_name: consequences.map((incident) => incident.owner_name).filter(Boolean),
    data_product: incidents.flatMap(productsOf).filter(Boolean),
  };
  return { ...head, consequences, reaches };
}

let productsWithCommas = null;

/** The names in a list such as "Finance, Sales and 3 more". A known product's name may itself hold a comma. */
function productsIn(list) {
  if (list === null) return [];
  productsWithCommas ??= [
    ...new Set(["incidents", "rules", "tables"].flatMap((name) => content.tables[name].columns.data_product.values)),
  ].filter((name) => name?.includes(", "));
  const padded = `, ${list.replace(/ and \d+ more$/, "")}, `;
  const whole = productsWithCommas.filter((name) => padded.includes(`, ${name}, `));
  return [...whole, ...whole.reduce((rest, name) => rest.replace(`, ${name}, `, ", "), padded).split(", ")];
}

function isAbout(problem, incidentId) {
  const ids = [problem.problem_id, problem.incident_id, ...problem.consequences.map((one) => one.incident_id)];
  return ids.includes(incidentId);
}
