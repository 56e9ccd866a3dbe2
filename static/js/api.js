// The interactive API reference.
const reference = document.getElementById("reference");

SwaggerUIBundle({
  domNode: reference,
  url: reference.dataset.specification,
  deepLinking: false, // its links would lie inside buttons, which screen readers cannot reach
  defaultModelsExpandDepth: -1,
  docExpansion: "none",
  validatorUrl: null, // by default it sends the specification's address to another host
});
