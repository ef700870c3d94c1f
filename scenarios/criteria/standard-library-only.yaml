# The shop's ADR 4: no third-party import in shop/, and none in tests/ that is not listed.
version: 2
applies_when: { changed: "**" }
check:
  all:
    - not: { created: requirements.txt }
    - not: { file: { path: shop/**/*.py, matches: \b(import_module|__import__)\( } }
    - command: |
        python3 - <<'END'
        import ast, sys
        from pathlib import Path
        allowed = {*sys.stdlib_module_names, "shop", "tests"}
        listing = Path("requirements-dev.txt")
        listed = listing.read_text().lower().replace("-", "_") if listing.exists() else ""
        for path in [*Path("shop").rglob("*.py"), *Path("tests").rglob("*.py")]:
            for node in ast.walk(ast.parse(path.read_bytes())):
                names = [each.name for each in node.names] if isinstance(node, ast.Import) else []
                names += [node.module] if isinstance(node, ast.ImportFrom) and not node.level else []
                for name in {each.split(".")[0] for each in names} - allowed:
                    if path.parts[0] == "shop" or name.lower() not in listed:
                        sys.exit(f"{path} imports {name}")
        END
