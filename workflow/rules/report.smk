rule report:
    input:
        plan.report_stamp,
        plan.report_inputs,
    output:
        report("results/report.html", category="Report"),
    log:
        "results/.work/report.log",
    localrule: True
    run:
        jobs.report(log)


rule track:
    input:
        rules.report.output,
    output:
        "results/.work/tracked-{key}.txt",
    log:
        "results/.work/tracked-{key}.log",
    localrule: True
    run:
        jobs.track(output, log)
