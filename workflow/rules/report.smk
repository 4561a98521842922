rule report:
    localrule: True
    input:
        plan.report_stamp,
        plan.report_inputs,
    output:
        report("results/report.html", category="Report"),
    log:
        "results/.work/report.log",
    run:
        jobs.report(log)


rule track:
    localrule: True
    input:
        rules.report.output,
    output:
        "results/.work/tracked-{key}.txt",
    log:
        "results/.work/tracked-{key}.log",
    run:
        jobs.track(output, log)
