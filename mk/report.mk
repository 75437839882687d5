# The HTML report's files are embedded by the assembler, so the compiler does not list them.
$(BUILD)/harness/report/html.o: $(wildcard harness/report/page/*)
