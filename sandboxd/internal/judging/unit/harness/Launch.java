package sandboxd;

import java.io.File;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Collections;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.discovery.ClassNameFilter;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/**
 * Runs the classes of some test files, and reports their cases as JUnit XML, each as class.method.
 * Usage: Launch [--select=PATTERN] FILE...
 */
public final class Launch implements TestExecutionListener {
    private final StringBuffer report = new StringBuffer("<testsuite>");
    private TestPlan plan;

    public static void main(String[] args) throws Exception {
        String pattern = "";
        StringJoiner classes = new StringJoiner("|", "(.*\\.)?(", ")(\\$.*)?");
        for (String arg : args) {
            if (arg.startsWith("--select=")) {
                pattern = arg.substring("--select=".length());
            } else {
                classes.add(Pattern.quote(new File(arg).getName().replaceFirst("\\.java$", "")));
            }
        }
        Pattern select = Pattern.compile(pattern);
        PostDiscoveryFilter selected = test -> FilterResult.includedIf(select.matcher(nameOf(test.getSource().orElse(null))).find());
        Launch listener = new Launch();
        LauncherFactory.create().execute(LauncherDiscoveryRequestBuilder.request()
                .selectors(DiscoverySelectors.selectClasspathRoots(Collections.singleton(Paths.get(".classes"))))
                .filters(ClassNameFilter.includeClassNamePatterns(classes.toString()), selected).build(), listener);
        Files.write(Paths.get("/box/.report.xml"), (listener.report + "</testsuite>").getBytes(StandardCharsets.UTF_8));
        System.out.flush();
        Runtime.getRuntime().halt(0); // A thread that the solution left running must not use up the time.
    }

    private static String nameOf(TestSource source) {
        if (source instanceof MethodSource) {
            MethodSource method = (MethodSource) source;
            return method.getClassName().replace('$', '.') + "." + method.getMethodName();
        }
        return source instanceof ClassSource ? ((ClassSource) source).getClassName().replace('$', '.') : "";
    }

    private String nameOf(TestIdentifier test) {
        String name = nameOf(test.getSource().orElse(null));
        return name.isEmpty() ? plan.getParent(test).map(this::nameOf).orElse("") : name;
    }

    @Override
    public void testPlanExecutionStarted(TestPlan plan) {
        this.plan = plan;
    }

    @Override
    public void executionSkipped(TestIdentifier test, String reason) {
        add(test, "<skipped message=\"" + escape(reason) + "\"/>");
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        if (result.getStatus() == TestExecutionResult.Status.SUCCESSFUL) {
            if (test.isTest()) {
                add(test, "");
            }
            return;
        }
        Throwable thrown = result.getThrowable().orElseGet(Error::new);
        String tag = result.getStatus() == TestExecutionResult.Status.ABORTED ? "skipped" : thrown instanceof AssertionError ? "failure" : "error";
        StringBuilder trace = new StringBuilder(test.getDisplayName());
        for (StackTraceElement frame : thrown.getStackTrace()) {
            if (!frame.getClassName().matches("(org\\.junit|java|jdk|sun|sandboxd)\\..*") && trace.length() < 1000) {
                trace.append("\n  at ").append(frame);
            }
        }
        String message = thrown + (thrown.getCause() == null ? "" : "; caused by " + thrown.getCause());
        add(test, "<" + tag + " message=\"" + escape(message) + "\">" + escape(trace.toString()) + "</" + tag + ">");
    }

    private void add(TestIdentifier test, String outcome) {
        report.append("<testcase name=\"" + escape(nameOf(test)) + "\">" + outcome + "</testcase>");
    }

    private static String escape(String text) {
        StringBuilder escaped = new StringBuilder();
        String.valueOf(text).codePoints().limit(4096).forEach(c -> {
            boolean allowed = c == '\n' || c >= ' ' && c < 0xd800 || c >= 0xe000 && c != 0xfffe && c != 0xffff;
            escaped.append(!allowed ? "?" : "&<>\"".indexOf(c) >= 0 ? "&#" + c + ";" : new String(Character.toChars(c)));
        });
        return escaped.toString();
    }
}
