' Runs inside LibreOffice. For each byte that pressrun sends, it converts in.docx to out.pdf and answers
' with one byte: 1 for done, 0 for failed. It ends LibreOffice when the connection ends.

Sub Serve
    On Error GoTo Finished
    connector = CreateUnoService("com.sun.star.connection.Connector")
    connection = connector.connect("socket,host=127.0.0.1,tcpNoDelay=1,port=" & Environ("CONVERSION_PORT"))
    token = Environ("CONVERSION_TOKEN")
    For at = 1 To Len(token)
        connection.write(Array(Asc(Mid(token, at, 1))))
    Next
    request = Array()
    Do While connection.read(request, 1) = 1
        connection.write(Array(Converted(Environ("CONVERSION_FOLDER"), request(0))))
        Wait 0 ' LibreOffice frees a closed document only when it is idle.
    Loop
Finished:
    StarDesktop.terminate()
End Sub

' The request is 1 for a plain PDF, 2 or 3 for that part of PDF/A, and 4 for PDF/UA.
Function Converted(folder, request)
    Converted = 0
    On Error GoTo Failed
    document = StarDesktop.loadComponentFromURL(folder & "/in.docx", "_blank", 0, Array( _
        Named("FilterName", "MS Word 2007 XML"), Named("Hidden", True), Named("ReadOnly", True), _
        Named("MacroExecutionMode", com.sun.star.document.MacroExecMode.NEVER_EXECUTE), _
        Named("UpdateDocMode", com.sun.star.document.UpdateDocMode.NO_UPDATE)))
    options = CreateUnoValue("[]com.sun.star.beans.PropertyValue", Array( _
        Named("SelectPdfVersion", CLng(IIf(request = 2 Or request = 3, request, 0))), _
        Named("PDFUACompliance", request = 4), Named("UseTaggedPDF", request = 4), _
        Named("UseLosslessCompression", True), Named("ReduceImageResolution", False), _
        Named("ExportFormFields", False), Named("ExportNotes", False)))
    document.storeToURL(folder & "/out.pdf", Array( _
        Named("FilterName", "writer_pdf_Export"), Named("FilterData", options)))
    document.close(True)
    Converted = 1
Failed:
End Function

Function Named(name, value)
    Dim property As New com.sun.star.beans.PropertyValue
    property.Name = name
    property.Value = value
    Named = property
End Function
