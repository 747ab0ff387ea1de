Imports System.ComponentModel
Imports System.Reflection
Imports System.Threading

<Assembly: Fody.ConfigureAwait(False)>

<PropertyChanged.AddINotifyPropertyChangedInterface>
Public Class Cart
    Public Property Count As Integer

    Public ReadOnly Property Total As Integer
        Get
            Return Count * 3
        End Get
    End Property

    Public Sub Rename(name As String, <NullGuard.AllowNull> reason As String)
        Console.WriteLine(name & reason)
    End Sub

    <MethodTimer.Time>
    Public Async Function Load(ready As Task) As Task(Of String)
        Await ready
        Return "loaded"
    End Function
End Class

Public Module MethodTimeLogger
    Public Sub Log(method As MethodBase, milliseconds As Long)
        Console.WriteLine(method.Name & " took time")
    End Sub
End Module

Friend Class CountingContext
    Inherits SynchronizationContext

    Public Posts As Integer

    Public Overrides Sub Post(callback As SendOrPostCallback, state As Object)
        Posts += 1
        MyBase.Post(callback, state)
    End Sub
End Class

Module Program
    Sub Main()
        Dim cart As New Cart
        Dim names As New List(Of String)
        AddHandler DirectCast(CObj(cart), INotifyPropertyChanged).PropertyChanged, Sub(sender, change) names.Add(change.PropertyName)
        cart.Count = 2
        cart.Count = 2
        Console.WriteLine(String.Join(" ", names))
        Try
            cart.Rename(Nothing, Nothing)
        Catch refusal As ArgumentNullException
            Console.WriteLine(refusal.ParamName & " is refused")
        End Try

        Dim context As New CountingContext
        Dim ready As New TaskCompletionSource
        SynchronizationContext.SetSynchronizationContext(context)
        Dim loading = cart.Load(ready.Task)
        SynchronizationContext.SetSynchronizationContext(Nothing)
        ready.SetResult()
        loading.Wait()
        Console.WriteLine("posts: " & context.Posts)
    End Sub
End Module
