"""From records to manifests, and to the facts that are news."""
