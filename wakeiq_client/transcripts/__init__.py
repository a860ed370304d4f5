"""Read an agent's transcript into turns. The hook and the importer share these readers."""
